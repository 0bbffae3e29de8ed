// Package table reads delimited text, xlsx and Parquet files into typed columns, one row at a time.
//
// It is meant for files as people really save them, with titles, footnotes, decimal commas and
// the like. Such a file gives the same values as a clean one. Where a file is ambiguous, the reader
// does not guess: it returns an [*Error] with the line, the column and the cause. [Reader.Notes]
// lists whatever was skipped or converted, so that a program can tell its user.
//
// # Reading a file
//
// A column is either numeric or categorical. The distinct values of a categorical column are its
// levels. They are known only after the last row, so a file that has any is read twice.
//
//  1. [Open] a path, or give any stream to [NewReader]. Defer [Reader.Close].
//  2. Look up columns by name with [Reader.Find]. Declare those that must be numeric with
//     [Reader.Require], those that must be categorical with [Reader.Categorize], and any others
//     that the user named with [Reader.Include]. Then choose the columns with [Reader.Select].
//  3. Call [Reader.Next] until it returns false, and check [Reader.Err]. After each call,
//     [Reader.Row] has the values of the numeric columns, and NaN for the other columns.
//     A row with missing values is delivered like any other.
//  4. Ask for each column's [Reader.Kind]. Tell the user that those which are Empty, Identifier, Date or
//     Nested are left out. For the others, and for any that the user named, call [Reader.Type].
//     It fails, and gives the reason, unless the column is Number or Categorical.
//  5. If a column is categorical, or its [Type] has codes for missing values, read the file again.
//     Give the first pass's [Reader.Totals] to [Reader.Skip], and call [Reader.Expect] in place of
//     step 2. Give it the types of all the columns, since any one may show which decimal mark the
//     file uses. Row then has the index of each level. Show the user the notes of the first pass.
//
// If every selected column is a Number after Select, only a code for a missing value can make a
// second pass necessary, and setting [Options.MissingValues] rules that out.
//
// The reader does not leave out constant columns; constant text is Categorical with one level.
// A binary response is best read with Categorize, whether it holds two labels, 0 and 1, or FALSE
// and TRUE. The second level is then 1, TRUE or yes.
//
// # New data
//
// A [Type] can be stored as JSON, and later given to [Reader.Expect] to read new data in the same
// way. Columns and levels are matched by name, in any order. One row is enough, and columns that
// are not expected may hold anything. A row with nothing in any cell is skipped, as always.
//
// These are errors: a missing column, text in a numeric column, a code for a missing value that the
// type does not have, and a level that it does not have ([ErrLevel]). Call [Reader.AdmitNewLevels]
// to accept new levels.
//
// # Layout
//
// Text is in UTF-8, in UTF-16 with a byte-order mark, or in [Options.Encoding]. It may have any
// line ends, and may be gzipped.
//
// Cells are separated by commas, semicolons, tabs or vertical bars. The separator is the one that
// Excel's "sep=" line names, or else the one that splits the leading lines most evenly. If none
// splits them, runs of spaces separate the cells, as in the output of R's write.table. Cells may
// be quoted as in RFC 4180, and spaces around them are ignored.
//
// The reader skips titles and comments above the header, empty rows, repeats of the header, and
// empty unnamed columns at the right. A missing header is an error, and so is a row of another length.
//
// Unless [Options.AllRows] is set, it also skips:
//
//   - Footnotes. These are lines of text after the last row that follow an empty row or read like a note.
//   - Totals and subtotals. These are rows with a label such as "Total" or "East subtotal", whose
//     numbers are the sums or means of rows above them. Totals are an error ([ErrTotals]) if they
//     have no label, stand above their rows, or do not add up.
//
// [Options.Header] admits a table without a header, whose columns are then named "column 1" and so on.
// To read the names of the rows, use [Reader.Label] and [Reader.Text], and compare them with [Key].
// [ReadGrid] reads triangular matrices and other files whose rows differ in length.
//
// # Workbooks
//
// An xlsx file is recognised by its content, whatever its name. The sheet that is read is
// [Options.Sheet], or else the only visible sheet that is not empty. If there are several, the error
// wraps [ErrSheet] and lists them. A sheet follows the same rules as text, and a row's number is its line.
//
//   - A number has its stored value, however it is displayed, so 12.5% is 0.125.
//     The decimal mark of a number that was typed as text must be a point.
//   - A date or time becomes text such as 2024-03-01, 2024-03-01 14:30:00 or 14:30:00.
//   - A formula has the value that the spreadsheet stored. In a column that is read, a formula with no
//     stored value is an error, and so are #DIV/0! and the like. #N/A and #NULL! are missing values.
//   - Some programs store 0 for every formula, and mark the workbook for recalculation. In such a
//     workbook, a column whose formulas all hold 0 is an error ([ErrUncalculated]).
//   - Hidden rows and columns are read. Merged cells have their value in each row of their first column.
//
// # Parquet
//
// A Parquet file is recognised by its content too. Its schema gives the names, no row is taken for a title, a total or
// a footnote, and a row's number is its line. Its values then follow the same rules as text, but for these:
//
//   - A null is missing. A date or time becomes text as in a workbook, in UTC.
//   - A column of strings that are whole numbers is text, unless it is given to [Reader.Require].
//   - So is a pandas categorical of any numbers. [Reader.Categories] gives the order of one that is text.
//   - A duration is a number of seconds.
//   - A column of lists, maps or structures is [Nested], and it is an error to ask for it by name.
//   - The index of a pandas data frame is an Identifier, unless it is given to [Reader.Include].
//
// # Cells
//
// A plain number has exactly the value that [strconv.ParseFloat] gives it. TRUE and FALSE, in any
// case, are 1 and 0, and 12.5% is 0.125. Currency signs and thousands separators are dropped. In a
// numeric column, (300) is −300. A column must keep to one currency or percent sign throughout, and
// infinity is an error.
//
// A file has one decimal mark, which the reader learns from the numbers that can be read in only one
// way. If no number shows it, 1,234 is a fraction in a file separated by semicolons, and 1.234 is a
// fraction in any other. The opposite cases are errors.
//
// # Missing values
//
// A missing value is NaN in the row. It is written as an empty cell or, in any letter case, as one of
//
//	NA  N/A  N.A.  #N/A  <NA>  NaN  -NaN  NULL  None  missing  \N  .  ?  -  --  –  —
//
// NaT, #NULL!, (null), <null>, ".." and ":" are missing too, as are the letter codes of Stata and SAS,
// such as .a.
//
// Surveys and instruments often write a number such as −999, 9999, 99, 998 or −9 for a missing value.
// The reader takes such a number for a code if it is negative where no other value is, or if it lies
// outside the other values by over three times their range. A code that occurs only once must also be all
// nines, and either negative or ten ranges away. A lone 999 that is nearer than that is an error
// ([ErrMissingCode]). Codes are known only after the last row, and are then in the column's [Type].
//
// To list the missing values yourself and turn these judgements off, set [Options.MissingValues].
//
// # Columns
//
// Each column's [Kind] is judged from the leading rows, and verified on all the others. A column in
// which at least half of the values are numbers is numeric, and any other value in it is an error.
// Text that never repeats is an Identifier or a Date, and text that repeats is Categorical.
//
// Some text is probably not meant as categories. Its kind is Text, and it has no type unless the
// user declares it categorical ([ErrCategorical]). This applies to a column that holds:
//
//   - dates or times that repeat;
//   - quantities such as "12 kg", unless there are at most 10 and each occurs twice on average;
//   - more distinct numbers than distinct texts;
//   - over 20 levels, with more than nine in ten values distinct;
//   - one value and empty cells, where an empty cell may mean "no".
//
// # Levels
//
// Texts with the same [Key] are one level, and so are numbers with the same value. Numbers come first,
// in order of value, and then texts in order of key. A level's name is its most common spelling, or
// the first in byte order of those that tie. So nothing depends on the order of the rows.
//
// In a categorical column, None is a level. The other spellings of a missing value are missing, unless
// they are written like the other levels. So NA is a level beside regions such as EU. It is also one
// beside other codes of two capitals, if those are not genotypes and no numeric column has NA.
//
// Letter case does tell levels apart in genotypes, such as aa, Aa and AA. Single letters that are common
// in both cases are an error ([ErrLetterCase]), unless they are initials such as m and f.
// [Options.LetterCase] overrides these judgements.
//
// # Writing
//
// Before writing names or levels to a CSV file, pass them through [SpreadsheetText], so that a
// spreadsheet does not convert them or run them as formulas.
//
// # Limits
//
// A row holds at most [MaxColumns] cells and [MaxRowBytes] bytes, and the header must be within the
// first 1000 lines. A column has at most [MaxLevels] levels unless it is given to [Reader.Group], and all levels
// together take at most [MaxLevelBytes].
//
// A text file may have any number of rows, and memory does not grow with them. To tell identifiers
// from other text, each value is compared only with the first half a million text values of the file.
//
// A Parquet file has at most [MaxParquetColumns], and a page of each is held at a time.
//
// A workbook has at most [MaxWorkbookBytes]. It is held in memory with its distinct texts, and its rows are
// unzipped as they are read, so nothing goes to a temporary file. It is refused unread if it unzips to more
// than [MaxUnzippedBytes], or to more than both 32 MiB and 200 times its size.
package table
