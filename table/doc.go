// Package table reads numeric columns from delimited text, one row at a time.
//
// A file as people really save it gives the same numbers as a clean one or,
// where it is ambiguous, an [*Error] with the line, the column and the cause.
// Whatever was skipped or converted on the way is in [Reader.Notes].
//
// # Layout
//
// The text is UTF-8, or UTF-16 with a byte-order mark, with any line ends.
// Commas, semicolons, tabs or vertical bars separate the cells: whichever
// Excel's "sep=" line names, or else whichever splits the leading lines most
// evenly. Cells may be quoted as in RFC 4180, and spaces around them do not count.
// Titles and comments above the header, empty rows, repeats of the header and
// empty unnamed columns at the right are skipped. A missing header, a row of
// another length and a totals row are errors.
//
// # Cells
//
// A plain number has exactly the value that [strconv.ParseFloat] gives it.
// TRUE and FALSE, in any case, are 1 and 0, and 12.5% is 0.125. Currency signs
// and thousands separators are dropped. A column keeps to one sign throughout,
// and infinity is an error.
//
// A file has one decimal mark, shown by the numbers that can be read only one
// way. Where none shows it, 1,234 is a fraction between semicolons and 1.234 is
// one between other separators; the opposite cases are errors.
//
// A missing value is NaN in the row. It is an empty cell or, in any case, one of
//
//	NA  N/A  N.A.  #N/A  <NA>  NaN  -NaN  NULL  None  missing  \N  .  ?  -  --  –  —
//
// # Columns
//
// A column in which at least half of the values are numbers is numeric, and any
// other value in it is an error. Each column's [Kind] is judged from the leading
// rows and verified on all the others.
//
// # Limits
//
// A row holds at most [MaxColumns] cells and [MaxRowBytes] bytes, and the header
// is within the first 1000 lines. The number of rows has no limit, and memory does
// not grow with it: to tell identifiers from other text, each value is compared
// with the first half a million text values of the file.
package table
