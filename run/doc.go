// Package run takes a regression from a file of data to a folder of results, and
// reads such results back. It is what the farrier command's fit and summary do.
//
// [FitFile] and [FitReader] read a table in one pass and fit it with package
// regress. [Fit.Save] writes a run folder:
//
//	chain_K.csv  each chain's draws, as Stan CSV at full precision
//	run.json     the [Manifest]: settings, build, columns, and the data's path and hash
//	summary.csv  a row for each parameter
//
// [Summarize] diagnoses run folders, or Stan CSV files from any program.
package run
