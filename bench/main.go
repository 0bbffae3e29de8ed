//go:build unix

// Command bench times farrier's horseshoe regression, beside other samplers where they are installed.
//
//	go run ./bench            # effective draws per CPU second, and the ratios to the peers
//	go run ./bench -scale     # large p, large n, threads and the cost outside sampling
//
// docs/performance.md has the method and the current figures. Run it while nothing else runs.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A bench holds the settings and the scratch folder of one run.
type bench struct {
	shared, python   string
	seeds, nutsSeeds int
	dataSeed         int
	scratch, command string
}

func main() {
	var b bench
	flag.StringVar(&b.shared, "shared", "../shared", "folder with regress/ (workloads) and peers/ (runners)")
	flag.StringVar(&b.python, "python", "python3", "a Python with NumPy and the peers' packages")
	flag.IntVar(&b.seeds, "seeds", 3, "runs of farrier and of the gibbs peer on each workload")
	flag.IntVar(&b.nutsSeeds, "nuts-seeds", 1, "runs of the slow stan and numpyro peers")
	flag.IntVar(&b.dataSeed, "data-seed", 0, "seed of the simulated workloads")
	workloads := flag.String("workloads", "diabetes64,gasoline,wide,correlated,tall,dense,noise", "workloads to run")
	peers := flag.String("peers", "gibbs,stan,numpyro", "peers to run; empty for none")
	scale := flag.Bool("scale", false, "run the benchmarks of scale instead")
	flag.Parse()

	err := b.inScratch(func() error {
		if *scale {
			return b.scale()
		}
		return b.compare(strings.Split(*workloads, ","), strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' }))
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// inScratch builds the farrier command in a temporary folder, and does the work.
func (b *bench) inScratch(work func() error) (err error) {
	if b.seeds < 1 {
		return fmt.Errorf("-seeds is %d; it must be at least 1", b.seeds)
	}
	if b.scratch, err = os.MkdirTemp("", "farrier-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	b.command = filepath.Join(b.scratch, "farrier")
	if _, _, err := execute(exec.Command("go", "build", "-o", b.command, "github.com/farrier/farrier/cmd/farrier")); err != nil {
		return err
	}
	return work()
}

func note(format string, a ...any) { fmt.Fprintf(os.Stderr, format+"\n", a...) }
