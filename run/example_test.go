package run_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/farrier/farrier/run"
)

func Example() {
	ctx := context.Background()
	fit, err := run.FitFile(ctx, "../examples/data/diabetes64.csv", run.Settings{Response: "y", Predictors: []string{"age", "bmi", "bp"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fit.Ranked()[0].Name)

	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	if err := fit.Save(ctx, dir, false); err != nil {
		log.Fatal(err)
	}
	summary, err := run.Summarize(ctx, []string{dir}, run.SummaryOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Converged(), summary.Labels["beta.2"])
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
	// Output:
	// bmi
	// true bmi
}
