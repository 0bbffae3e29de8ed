//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Iterations that a peer keeps. Those for gibbs give an ESS of about 100 or more.
var (
	gibbsIterations = map[string]int{"wide": 10_000, "correlated": 15_000, "tall": 10_000}
	nutsIterations  = map[string]int{"wide": 500, "correlated": 500, "diabetes64": 4000}
)

// A peerRun is the line that the peers' runner prints.
type peerRun struct {
	ESS   float64 `json:"min_bulk_ess"`
	Speed float64 `json:"min_ess_per_cpu_s"`
}

func (b *bench) runPeer(peer, workload, path string, seed int) (run peerRun, err error) {
	iterations, warmup := cmp.Or(gibbsIterations[workload], 20_000), 1000
	if peer != "gibbs" {
		iterations, warmup = cmp.Or(nutsIterations[workload], 1000), 500
	}
	cmd := exec.Command(b.python, "-B", filepath.Join(b.shared, "peers", "horseshoe_peers.py"),
		peer, path, strconv.Itoa(iterations), strconv.Itoa(seed), "--warmup", strconv.Itoa(warmup))
	// OpenBLAS must choose its own kernels, or the peer is handicapped.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OPENBLAS_") })
	output, _, err := execute(cmd)
	if err != nil {
		return run, err
	}
	return run, json.Unmarshal(output, &run)
}
