// Gen writes the amd64 assembly of package vec. Each kernel is described once and
// emitted for every vector width. Run it with go generate in that package.
// After a change, on a machine without AVX-512, also run test-avx512.sh.
package main

import (
	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	for _, t := range []target{{name: "AVX2", lanes: 4}, {name: "AVX512", lanes: 8}} {
		t.dot()
		t.axpy()
		t.axpyDot()
		t.combine()
		t.rankOne()
		t.rowDots()
		t.rowDotsAt()
		t.cross()
		t.uniforms()
		t.tangents()
		t.radii()
		t.rotate()
	}
	build.Generate()
}
