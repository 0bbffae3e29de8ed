package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/run"
	"github.com/farrier/farrier/sampler"
)

type fitCommand struct {
	settings    run.Settings
	out         string
	force, json bool
}

func (c *fitCommand) define() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit DATA --response COLUMN",
		Short: "Fit a horseshoe regression to a table",
		Long: `Fit a linear regression with the horseshoe prior to DATA, a CSV or TSV file with a
header, or - for standard input. Results are in the data's own units.

The chains run until every parameter has R-hat below 1.01 and bulk and tail ESS
of at least --ess. If they reach --max-thin first, the exit code is 3.`,
		Example: "  farrier fit examples/data/diabetes64.csv --response y --out results",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("fit takes one data file, or - for standard input, and was given %d", len(args))
			}
			return nil
		},
	}
	flags, s, config := cmd.Flags(), &c.settings, &c.settings.Sampler
	flags.StringVar(&s.Response, "response", "", "the `column` to explain (required)")
	flags.StringSliceVar(&s.Predictors, "predictors", nil, "the `columns` to explain it with (default all the others)")
	flags.StringSliceVar(&s.Exclude, "exclude", nil, "`columns` to leave out")
	flags.StringSliceVar(&s.Unpenalized, "unpenalized", nil, "`columns` whose coefficients are never shrunk")
	flags.Var(oneOf(&s.Missing, "drop", "mean"), "missing", "leave out incomplete rows, or fill in column means (default drop, up to a fifth of the rows)")
	flags.Var(oneOf(new("gaussian"), "gaussian"), "family", "the distribution of the noise")
	flags.Var(oneOf(new("horseshoe"), "horseshoe"), "prior", "the prior of the coefficients")
	flags.Var(positive{&s.Tau}, "tau", "fix the global scale at this value")
	flags.Var(positive{&s.TauScale}, "tau-scale", "the scale of tau's half-Cauchy prior (default 1/sqrt(rows))")
	flags.Var(positive{&s.ExpectedNonzero}, "expected-nonzero", "set that scale from a guess at the number of non-zero coefficients")
	flags.Var(count{&config.Chains, 4096}, "chains", "the number of chains (default 4)")
	flags.Var(count{&config.Warmup, 1 << 30}, "warmup", "iterations to discard from each chain (default chosen by the plan)")
	flags.Var(count{&config.Draws, 1 << 28}, "draws", "draws to keep from each chain (default 1000)")
	flags.Uint64Var(&config.Seed, "seed", 1, "the same seed gives the same draws")
	flags.Var(count{&config.Threads, 1 << 20}, "threads", "threads to use (default all cores)")
	flags.Var(count{&config.ESS, 1 << 27}, "ess", "the effective sample size to reach (default 400)")
	flags.Var(count{&config.Thin, 1 << 30}, "thin", "run exactly this many iterations per draw (default doubling until converged)")
	flags.Var(count{&config.MaxThin, 1 << 30}, "max-thin", fmt.Sprintf("where that doubling gives up (default %d)", sampler.DefaultMaxThin))
	flags.Var(count{&config.FirstChain, 1 << 30}, "first-chain", "the first chain's number, to split a run between machines; needs --thin (default 1)")
	flags.StringVar(&c.out, "out", "", "write the draws, the summary and the settings to this `folder`")
	flags.BoolVar(&c.force, "force", false, "replace farrier's own files in a folder that is not empty")
	flags.BoolVar(&c.json, "json", false, "print every parameter as one JSON document")
	return cmd
}

func (c *fitCommand) check(cmd *cobra.Command) error {
	s, given := c.settings, cmd.Flags().Changed
	switch {
	case strings.TrimSpace(s.Response) == "":
		return errors.New("--response is required: name the column to explain")
	case given("predictors") && len(s.Predictors) == 0:
		return errors.New("--predictors names no columns")
	case given("out") && c.out == "":
		return errors.New("--out names no folder")
	case given("first-chain") && !given("thin"):
		return errors.New("--first-chain needs --thin, so that separate runs have the same length")
	}
	if err := errors.Join(atMostOne(cmd, "tau", "tau-scale", "expected-nonzero"), atMostOne(cmd, "thin", "max-thin")); err != nil {
		return err
	}
	return regress.Options{Tau: s.Tau, TauScale: s.TauScale, ExpectedNonzero: s.ExpectedNonzero}.Validate()
}

func (c *fitCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if c.out != "" {
		if err := run.CheckFolder(c.out, c.force); err != nil {
			return err
		}
	}
	var fit *run.Fit
	var outcome error
	if args[0] == "-" {
		fit, outcome = run.FitReader(ctx, cmd.InOrStdin(), "standard input", c.settings)
	} else {
		fit, outcome = run.FitFile(ctx, args[0], c.settings)
	}
	if fit == nil {
		return outcome
	}
	defer func() { _ = fit.Close() }() // only temporary files can fail to close

	switch {
	case outcome == nil:
	case errors.Is(outcome, sampler.ErrNotConverged):
		outcome = fmt.Errorf("%w. %s", sampler.ErrNotConverged, c.advice(fit.Manifest.Settings))
	case ctx.Err() != nil:
		return errors.Join(outcome, c.print(cmd, fit, true))
	default:
		return outcome
	}
	// Saving comes first, since a reader of the output, such as head, may end the program.
	var saving error
	if c.out != "" {
		if saving = fit.Save(ctx, c.out, c.force); saving != nil {
			saving = fmt.Errorf("the run was not saved: %w", saving)
		}
	}
	if err := errors.Join(saving, c.print(cmd, fit, saving != nil && ctx.Err() != nil)); err != nil {
		return err
	}
	return outcome
}

// advice says what to do about a run that did not converge.
func (c *fitCommand) advice(s run.Applied) string {
	ran := fmt.Sprintf("Each ran %d iterations.", s.Draws*s.Thin)
	switch {
	case c.settings.Sampler.Thin > 0 && s.Chains*s.Draws < 2*s.ESS:
		return fmt.Sprintf("%s Next: keep more draws, with --draws %d, or leave out --thin.", ran, (2*s.ESS+s.Chains-1)/s.Chains)
	case c.settings.Sampler.Thin > 0:
		return fmt.Sprintf("%s Next: leave out --thin to run until they converge, or try --thin %d.", ran, 4*s.Thin)
	}
	return fmt.Sprintf("%s Next: allow a longer run, with --max-thin %d.", ran, 4*s.MaxThin)
}

func (c *fitCommand) print(cmd *cobra.Command, fit *run.Fit, interrupted bool) error {
	m := fit.Manifest
	warnings := orEmpty(m.Warnings)
	stopped := fmt.Sprintf("interrupted with %d draws from each chain", m.Settings.Draws)
	if c.out != "" {
		stopped += "; nothing was written to " + c.out
	}
	if c.json {
		if interrupted {
			warnings = append(warnings, stopped)
		}
		leftOut := slices.DeleteFunc(slices.Clone(m.Columns), func(c run.Column) bool { return c.Role != run.LeftOut })
		return printJSON(cmd.OutOrStdout(), struct {
			Converged    bool            `json:"converged"`
			Observations int             `json:"observations"`
			RowsLeftOut  int             `json:"rows_left_out"`
			LeftOut      []run.Column    `json:"columns_left_out"`
			Warnings     []string        `json:"warnings"`
			Settings     run.Applied     `json:"settings"`
			Parameters   []run.Parameter `json:"parameters"`
		}{m.Converged, fit.Observations, m.Data.Rows - fit.Observations, leftOut, warnings, m.Settings, fit.Parameters()})
	}

	var lines []string
	if interrupted {
		lines = append(lines, "The run was "+stopped+".")
	}
	if m.Settings.Draws > 0 {
		lines = append(lines, fit.String())
	}
	if len(warnings) > 0 {
		lines = append(lines, "")
	}
	for _, warning := range warnings {
		lines = append(lines, "Note: "+warning+".")
	}
	return printText(cmd.OutOrStdout(), lines...)
}
