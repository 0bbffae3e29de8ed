//go:build !purego

package vec

import "golang.org/x/sys/cpu"

func bestInstructionSet() instructionSet {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return portable
	default:
		return avx2
	}
}
