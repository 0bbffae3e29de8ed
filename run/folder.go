package run

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// stagingPattern names the folder in which new files wait until all are complete.
const stagingPattern = ".farrier-new-"

// CheckFolder reports whether [Fit.Save] could write to dir, so that a long run
// is not wasted. It leaves nothing behind.
//
// A folder that is not empty is refused unless force is set. Even then it is
// refused if a file has the name of one of farrier's, but other contents.
func CheckFolder(dir string, force bool) error {
	if _, err := replaceable(dir, force); err != nil {
		return err
	}
	for parent := filepath.Clean(dir); ; parent = filepath.Dir(parent) {
		if _, err := os.Lstat(parent); err != nil && parent != filepath.Dir(parent) {
			continue
		}
		probe, err := os.MkdirTemp(parent, stagingPattern)
		if err != nil {
			return fmt.Errorf("cannot write to %s: %w", dir, err)
		}
		return os.Remove(probe)
	}
}

var chainFileName = regexp.MustCompile(`^chain_[1-9]\d*\.csv$`)

// signature returns how farrier's file of a given name begins, or "" if it has none of that name.
func signature(name string) string {
	switch name = strings.ToLower(name); { // some file systems ignore case
	case name == manifestFile:
		return "{\n  \"format\": \"" + formatName + `"`
	case name == summaryFile:
		return summaryHeader
	case chainFileName.MatchString(name):
		return chainSignature
	}
	return ""
}

// replaceable returns the names of the files in dir that a new run would replace.
func replaceable(dir string, force bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot write to %s: %w", dir, err)
	case len(entries) > 0 && !force:
		return nil, fmt.Errorf("%s is not empty; choose another folder, or use --force to replace farrier's own files in it", dir)
	}
	var names []string
	for _, entry := range entries {
		want, path := signature(entry.Name()), filepath.Join(dir, entry.Name())
		if want == "" {
			continue
		}
		if !entry.Type().IsRegular() || !beginsWith(path, want) {
			return nil, fmt.Errorf("%s is not as farrier wrote it, so it will not be replaced; move it, or choose another folder", path)
		}
		names = append(names, entry.Name())
	}
	return names, nil
}

// beginsWith reports whether a file begins with some text, as far as the file goes.
func beginsWith(path, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	start, err := io.ReadAll(io.LimitReader(file, int64(len(text))))
	return errors.Join(err, file.Close()) == nil && strings.HasPrefix(text, string(start))
}

// Save writes the run folder, on the terms of [CheckFolder]. An earlier run's
// files give way only once all the new ones are complete, so a failure loses nothing.
func (f *Fit) Save(ctx context.Context, dir string, force bool) error {
	if f.Trace.Draws() == 0 {
		return errors.New("the fit has no draws to save: it was closed, or stopped during warm-up")
	}
	old, err := replaceable(dir, force)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, stagingPattern)
	if err != nil {
		return err
	}
	names, err := f.writeFiles(ctx, staging)
	if err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	return install(dir, staging, old, names)
}

// writeFiles writes the run's files in parallel, and returns their names with the manifest's last.
func (f *Fit) writeFiles(ctx context.Context, dir string) ([]string, error) {
	names := append(f.Manifest.chainFiles(), summaryFile, manifestFile)
	return names, inParallel(len(names), f.Trace.Config().Threads, func(_, k int) error {
		return writeFile(filepath.Join(dir, names[k]), func(w io.Writer) error {
			switch names[k] {
			case summaryFile:
				return writeSummaryCSV(w, f.Parameters())
			case manifestFile:
				encoder := json.NewEncoder(w)
				encoder.SetIndent("", "  ")
				return encoder.Encode(f.Manifest)
			}
			return f.writeChain(ctx, w, k)
		})
	})
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err = write(buffered); err == nil {
		err = errors.Join(buffered.Flush(), file.Sync())
	}
	return errors.Join(err, file.Close())
}

// install exchanges the old files in dir for the new ones in staging, and
// removes staging. If a step fails, it undoes those before it.
func install(dir, staging string, old, names []string) error {
	type move struct{ from, to string }
	var moves []move
	for _, name := range slices.Backward(old) {
		moves = append(moves, move{filepath.Join(dir, name), filepath.Join(staging, "old_"+name)})
	}
	for _, name := range names {
		moves = append(moves, move{filepath.Join(staging, name), filepath.Join(dir, name)})
	}
	for done, m := range moves {
		err := os.Rename(m.from, m.to)
		if err == nil {
			continue
		}
		for _, m := range slices.Backward(moves[:done]) {
			if undoing := os.Rename(m.to, m.from); undoing != nil {
				return fmt.Errorf("%w; the earlier run's files are in %s", errors.Join(err, undoing), staging)
			}
		}
		return errors.Join(err, os.RemoveAll(staging))
	}
	return os.RemoveAll(staging)
}
