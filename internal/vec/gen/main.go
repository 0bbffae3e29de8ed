// Gen writes the amd64 assembly of package vec. Each kernel is described once. Those of arithmetic, linear algebra,
// packed vectors and the generator are emitted for AVX2 and AVX-512, and most others for AVX2 alone. Run it with go
// generate in that package. After a change, on a machine without AVX-512, also run test-avx512.sh.
package main

import (
	"flag"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	flag.Parse()
	if flag.Lookup("stubs").Value.String() == "" { // The declarations are for every processor.
		build.ConstraintExpr("amd64,!purego")
	}
	for _, t := range []target{avx2, avx512} {
		t.dot()
		t.arithmetic()
		t.axpy()
		t.axpyDot()
		t.combine()
		t.rankOne()
		t.rankOneAt()
		t.rowDots()
		t.cross()
		t.uniforms()
		t.packedKernels()
	}
	for _, kernel := range []func(){
		sqrt, exp, expAVX512, log, log1p, softplus, avx2.polar, tangents,
		distances, tensions, pull, planeSprings, rowDots32, combine32,
		unpack, packedSumAVX2, packedSumAVX512, centredKernels, scans,
	} {
		kernel()
	}
	build.Generate()
}
