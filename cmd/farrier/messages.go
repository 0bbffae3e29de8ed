package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/farrier/farrier/internal/dataset"
	"github.com/farrier/farrier/internal/names"
	"github.com/farrier/farrier/internal/runfolder"
	"github.com/farrier/farrier/internal/stancsv"
	"github.com/farrier/farrier/mdsfile"
	"github.com/farrier/farrier/run"
	"github.com/farrier/farrier/table"
)

// The packages that do the work know nothing of flags. Their errors are typed, and name a setting by its
// Go field in brackets. This file puts the flags in their place, and adds the commands to run.

// explain returns an error's message, in which every error that it wraps is worded for the command line.
func explain(err error) string {
	if text := reword(err); text != "" {
		return text
	}
	var causes []error
	switch e := err.(type) { //nolint:errorlint // this walks the chain itself, one error at a time
	case interface{ Unwrap() []error }:
		causes = e.Unwrap()
	case interface{ Unwrap() error }:
		causes = []error{e.Unwrap()}
	}
	text := err.Error()
	for _, cause := range causes {
		if cause != nil {
			text = strings.Replace(text, cause.Error(), explain(cause), 1)
		}
	}
	return text
}

// message is [explain] with the flag that says how to read a table, if that is the trouble.
func message(err error) string { return explain(err) + readingHint(err) }

// reword returns the command's message for an error itself, whatever it wraps, or "" if the error's own will do.
//
//nolint:errorlint // explain calls this for each error of a chain
func reword(err error) string {
	switch err {
	case stancsv.ErrRepeated, stancsv.ErrDataFiles, runfolder.ErrScoredRows, runfolder.ErrDataStream:
		return withFlags(err.Error())
	case runfolder.ErrFolds:
		return "give farrier kfold the same --folds for both"
	}

	switch e := err.(type) {
	case worded:
		return e.Worded(func(format string, args ...any) string { return fmt.Sprintf(withFlags(format), args...) })
	case *mdsfile.AdviceError:
		return e.Worded(func(field, value string) string { return strings.TrimSpace(flagFor(field) + " " + value) })
	case *runfolder.NotEmptyError:
		if e.Stopped {
			return fmt.Sprintf("%s is not empty: it has a run that stopped. "+
				"Finish it with %s, or use --force to start afresh", e.Dir, resumeLine(e.Dir))
		}
		return e.Dir + " is not empty; choose another folder, or use --force to replace farrier's own files in it"
	case *runfolder.NotRunError:
		return e.Error() + "; name a folder that fit --out wrote"
	case *runfolder.UnfinishedError:
		return fmt.Sprintf("%s: %v; if it has stopped, finish it with: %s", e.Dir, e.Unwrap(), resumeLine(e.Dir))
	case *runfolder.StoppedError:
		return explain(e.Err) + ". " + nextAfterStop(e)
	case *runfolder.NoKFoldError:
		return fmt.Sprintf("%s. Next: %s, and compare again", explain(e.Err), kFoldLines(e))
	case *runfolder.NotConvergedError:
		text, next := e.Unwrap().Error(), e.Run.NextStep()
		if e.Iterations > 0 {
			text += fmt.Sprintf(". Each ran %d iterations", e.Iterations)
		}
		if e.Diverged {
			next = "raise Stan's adapt_delta or reparameterise the model, since a longer run does not cure divergences"
		}
		return text + ". Next: " + next
	}
	return ""
}

// A worded error makes its message with the given function, from a format that names settings in brackets.
type worded interface {
	Worded(sprintf func(format string, args ...any) string) string
}

var (
	settingName = regexp.MustCompile(`\[\w+\]`)
	wordBreak   = regexp.MustCompile(`([a-z])([A-Z])`)
)

// withFlags turns the name of each setting in brackets into its flag.
func withFlags(text string) string {
	return settingName.ReplaceAllStringFunc(text, func(name string) string { return flagFor(strings.Trim(name, "[]")) })
}

// flagFor returns the flag for a field of the settings, such as --missing-values for MissingValues.
func flagFor(field string) string {
	irregular := map[string]string{"Form": "input", "Average": "symmetrize", "References": "reference", "Sets": "set"}
	return "--" + cmp.Or(irregular[field], strings.ToLower(wordBreak.ReplaceAllString(field, "$1-$2")))
}

func resumeLine(dir string) string { return runfolder.ShellLine("farrier", "resume", dir) }

func readingHint(err error) string {
	fault, _ := errors.AsType[*table.Error](err)
	code, isCode := errors.AsType[table.MissingCodeError](err)
	path, isPath := errors.AsType[*fs.PathError](err)
	switch {
	case isPath:
		return pathHint(path)
	case errors.Is(err, table.ErrSheet):
		return " (use --sheet)"
	case errors.Is(err, table.ErrEncoding):
		return " (such as --encoding windows-1252)"
	case isCode:
		return fmt.Sprintf(" (if so use --missing-values NA,%s; if not use --missing-values NA)",
			strconv.FormatFloat(float64(code), 'f', -1, 64))
	case errors.Is(err, table.ErrLetterCase):
		return " (--letter-case match, or --letter-case ignore)"
	case errors.Is(err, table.ErrTotals):
		return " (--all-rows keeps it)"
	case errors.Is(err, table.ErrUncalculated):
		return " (if the formulas' stored zeros are right, use --literal-cells)"
	case errors.Is(err, table.ErrCategorical) && fault != nil && fault.Name != "":
		return fmt.Sprintf(" (--categorical %s, or --exclude %[1]s)", names.Quote(fault.Name))
	}
	return ""
}

// pathHint knows two things that other programs take in place of a file: the stem of a PLINK fileset, and a folder.
func pathHint(fault *fs.PathError) string {
	if _, err := os.Stat(fault.Path + ".bed"); err == nil && errors.Is(fault, fs.ErrNotExist) {
		return fmt.Sprintf(" (did you mean %s.bed?)", fault.Path)
	}
	if info, err := os.Stat(fault.Path); err == nil && info.IsDir() && fault.Op == "read" {
		return " (name one file; a folder of Parquet files must be joined first, " +
			"as with pandas.read_parquet(FOLDER).to_parquet(FILE))"
	}
	return ""
}

// An unsavedError is that of a fit that was cancelled and has no folder.
type unsavedError struct {
	error
	run runfolder.Run
}

// nextAfterStop says how to go on with a run that stopped, or returns "" if the error is not that of one.
func nextAfterStop(err error) string {
	if stopped, ok := errors.AsType[*runfolder.StoppedError](err); ok {
		return "To finish the run: " + resumeLine(stopped.Dir)
	}
	if unsaved, ok := errors.AsType[*unsavedError](err); ok {
		return "Only a run with --out can be resumed. Next: " + unsaved.run.NextStep()
	}
	return ""
}

// kFoldLines returns the commands that make the missing K-fold scores.
func kFoldLines(e *runfolder.NoKFoldError) string {
	var lines []string
	for _, r := range e.Runs {
		line := runfolder.ShellLine("farrier", "kfold", r.Dir)
		if e.Folds != run.DefaultFolds {
			line += fmt.Sprintf(" --folds %d", e.Folds)
		}
		if e.Group != "" {
			line += " " + runfolder.ShellLine("--group", e.Group)
		}
		if _, err := r.Locate(dataset.Input{}); err != nil {
			line += " --data FILE"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}
