package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/farrier/farrier/run"
)

type kFoldCommand struct {
	work  workFlags
	folds int
}

func (c *kFoldCommand) define() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kfold DIR",
		Short: "Score a run by K-fold cross-validation",
		Long: `Fit the model in DIR again without each fold of its rows, and score it on what was
left out. This is for when Pareto k is too high for PSIS-LOO. It needs the data.
The scores are kept in DIR, for farrier compare --method kfold.`,
		Example: "  farrier kfold a && farrier kfold b && farrier compare a b --method kfold",
	}
	c.folds = 10
	cmd.Flags().Var(count{&c.folds, 1 << 20}, "folds", "the number of folds")
	c.work.defineForFolder(cmd)
	return cmd
}

var errOneFold = errors.New("--folds must be at least 2")

func (c *kFoldCommand) check(cmd *cobra.Command) error {
	if c.folds == 1 {
		return errOneFold
	}
	return notBlank(cmd, "data")
}

func (c *kFoldCommand) run(cmd *cobra.Command, args []string) error {
	options, stopProgress := c.work.beginActivity(cmd, func(fits int) string {
		return fmt.Sprintf("fitting the model again without fold %d of %d", min(fits+1, c.folds), c.folds)
	})
	score, outcome := run.KFold(cmd.Context(), args[0], c.folds, options)
	if stopProgress(); score == nil {
		return outcome
	}
	return c.work.print(cmd, score, score.String(), outcome)
}
