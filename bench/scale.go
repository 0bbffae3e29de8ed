//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/farrier/farrier/internal/vec"
	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/run"
	"github.com/farrier/farrier/sampler"
)

var otherBuild = flag.String("other-build", "", "with -scale, another farrier command to time on the same files")

// tenSignals has independent columns, of which the first ten have standard Normal effects.
func tenSignals(name string, n, p int) workload {
	return workload{name: name, rows: n, columns: p, effects: normalEffects(10, 1), stream: uint64(p), noiseFirst: true}
}

// largeWorkloads are fitted by the whole command. The file of the first is far larger than the command's memory.
var largeWorkloads = []workload{
	tenSignals("rows", 2_000_000, 200),
	{
		name: "genome", rows: 1000, columns: 20_000, correlation: 0.8, genotypes: true,
		intercept: 3, effects: scattered(0.5, tenEffects, tenEffects), inShared: true,
	},
	wide,
}

// scale times the command on large problems, and then, unless -workloads names some, an iteration as n and p grow.
func (b *bench) scale() error {
	farrier, err := b.build("cmd/farrier")
	if err != nil {
		return err
	}
	results := b.newCommandTable()
	err = b.eachFile(largeWorkloads, func(w workload, path string) error {
		note("%s", w.name)
		r := results.row("Data", fmt.Sprintf("%s, %d × %d", w.name, w.rows, w.columns))
		if w.name == wide.name {
			return b.timeThreads(r, farrier, path)
		}
		used, err := b.timeCommand(farrier, path)
		if err != nil {
			return err
		}
		if err := b.addCosts(r, used); err != nil || *otherBuild == "" {
			return err
		}
		other, err := b.timeCommand(*otherBuild, path)
		r.add("Other build, s", other.wall)
		r.add("Other build, MB", other.megabytes)
		return err
	})
	if err != nil || len(b.workloads) > 0 {
		return err
	}
	return b.growth()
}

// timeThreads times the whole command on one thread and on two, and finds what it spends outside the chains.
func (b *bench) timeThreads(r row, farrier, path string) error {
	for range b.seeds {
		one, errOne := b.timeCommand(farrier, path, "--threads", "1")
		two, errTwo := b.timeCommand(farrier, path, "--threads", "2")
		chains, errChains := timeFit(path, run.Settings{}, 1)
		if err := cmp.Or(errOne, errTwo, errChains); err != nil {
			return err
		}
		r.add("Gain from a second thread", one.wall/two.wall)
		r.add("CPU s outside the chains", one.cpu-chains.warmup-chains.sampling)
	}
	return nil
}

// growth times an iteration as p and n grow, beside one bare pass over as much memory as X takes.
func (b *bench) growth() error {
	results := b.newTable("One iteration, with τ fixed for ten signals.", medianAndRange)
	for _, shape := range [][2]int{
		{200, 2000}, {200, 20_000}, {200, 200_000}, {1000, 20_000}, {2000, 200}, {20_000, 200}, {200_000, 200},
	} {
		n, p := shape[0], shape[1]
		note("%d × %d", n, p)
		seconds, heap, err := timeIteration(tenSignals("", n, p).population(b.dataSeed))
		if err != nil {
			return err
		}
		kept := min(n, p+2) // the rows of the triangular factor of [1 X y]
		r := results.row("n × p", fmt.Sprint(n, " × ", p))
		r.add("Iteration, ms", 1e3*seconds)
		r.add("ns per column", 1e9*seconds/float64(p))
		r.add("Bare pass, ms", 1e3*barePass(kept, p))
		r.add("Bytes per value of X", heap/float64(kept*p))
	}
	return nil
}

// timeIteration returns the seconds that an iteration takes, and the bytes in use afterwards.
// τ is fixed for the true number of signals, so that every size is equally sparse.
func timeIteration(p population) (seconds, heap float64, err error) {
	config := sampler.Config{Chains: 1, Threads: 1, Warmup: 200, Draws: 20, Thin: 5 + 200_000/p.columns}
	tau := 10 / float64(p.columns) / math.Sqrt(float64(p.rows))
	stream, err := regress.NewStream(p.columns, regress.Options{Tau: tau, Sampler: config})
	if err != nil {
		return 0, 0, err
	}
	x := make([]float64, p.columns)
	for range p.rows {
		y := p.row(x)
		if err := stream.Add(x, y); err != nil {
			return 0, 0, err
		}
	}
	fit, err := stream.Fit(context.Background())
	if err != nil && !errors.Is(err, sampler.ErrNotConverged) {
		return 0, 0, err
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	seconds = fit.Trace.Elapsed().Sampling.Seconds() / float64(config.Draws*config.Thin)
	return seconds, float64(memory.HeapAlloc), fit.Close()
}

// barePass returns the best time to project a vector on every column of a matrix, and do nothing else.
func barePass(rows, columns int) float64 {
	rows = vec.Padded(rows)
	matrix, vector := slices.Repeat([]float64{1}, rows*columns), make([]float64, rows)
	best := time.Hour
	for range 20 {
		start := time.Now()
		for column := range slices.Chunk(matrix, rows) {
			vec.Dot(column, vector)
		}
		best = min(best, time.Since(start))
	}
	return best.Seconds()
}
