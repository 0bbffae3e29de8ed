package table

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options say how to read a file. The zero value suits nearly every table.
type Options struct {
	// Sheet is the name of a workbook's sheet, or else its number from 1. It is
	// needed only if several visible sheets have something in them.
	Sheet  string
	Header Header

	// Encoding is the IANA name of a text's encoding, such as windows-1252. The
	// default is UTF-8. A byte-order mark overrides it, and a workbook has no use for it.
	Encoding string

	// MissingValues, unless it is nil, lists the words and numbers that stand for a missing value, in any case.
	// No other number is then taken for a code, and any other word in a categorical column is a level.
	// Empty cells are always missing, and so are the usual words, such as NA, in a numeric column.
	MissingValues []string

	// Reserved lists negative numbers that the file's convention keeps for a missing value, as PLINK keeps −9.
	// They add to the reader's own judgement, and MissingValues overrides them, with a note. One is an
	// error ([ErrMissingCode]) in a numeric column whose other values come within 1 of it, or lie below it.
	Reserved []float64

	LetterCase LetterCase // of levels

	// AllRows takes rows of totals and footnotes for data.
	AllRows bool

	// LiteralCells takes cells as they are stored: only the first of merged cells has the value,
	// a formula's stored 0 is its result, and a number in parentheses is text.
	LiteralCells bool

	// SoleColumn names the only column that is wanted, if there is just one.
	// Spaces do not separate the cells of a file whose header is that name alone.
	SoleColumn string

	// Names, unless it is nil, names the columns of a text that has nothing but rows, with commas between their cells.
	Names []string
}

// Validate reports what is wrong with the options whatever the file.
func (o Options) Validate() error {
	if !slices.Contains([]LetterCase{JudgeCase, IgnoreCase, MatchCase}, o.LetterCase) {
		return fmt.Errorf("the treatment of letter case is %q; it must be %q or %q",
			o.LetterCase, IgnoreCase, MatchCase)
	}
	_, err := o.decoder()
	return err
}

// decoder returns what turns a text into UTF-8.
func (o Options) decoder() (transform.Transformer, error) {
	encoding, err := ianaindex.IANA.Encoding(cmp.Or(o.Encoding, "UTF-8"))
	if err != nil || encoding == nil {
		return nil, fmt.Errorf("the encoding %s is not known; give its IANA name, such as windows-1252, "+
			"ISO-8859-1 or Shift_JIS", quote(o.Encoding))
	}
	if encoding == unicode.UTF8 { // whose decoder would hide invalid bytes
		return unicode.BOMOverride(transform.Nop), nil
	}
	return unicode.BOMOverride(encoding.NewDecoder()), nil
}

// Header says whether a table starts with the names of its columns.
type Header uint8

// What a caller may know about the header.
const (
	HeaderRequired Header = iota // a first row that looks like values is an error
	HeaderOptional               // a first row that looks like values is the first row of data
	HeaderPresent                // the first row is names, even if they are numbers
	HeaderAbsent                 // the first row is data, even if it is words
)

// Open is [NewReader] for a file, which stays open until [Reader.Close].
func Open(path string, options Options) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var src io.Reader = file
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		src = io.NewSectionReader(file, 0, info.Size())
	}
	r, err := NewReader(src, path, options)
	if err != nil {
		_ = file.Close() // it was only read
		return nil, err
	}
	r.opened = file
	return r, nil
}

// NewReader reads the header from src, which is delimited text, gzipped or not, an xlsx workbook or a
// Parquet file, whatever its name. The name stands for the file in errors. A Parquet file is held in
// memory, unless src has the methods ReadAt and Size, as an [io.SectionReader] has.
func NewReader(src io.Reader, name string, options Options) (*Reader, error) {
	r, err := newReader(src, name, options)
	if err == nil {
		err = r.readLayout()
	}
	if err != nil {
		return nil, err
	}
	r.columns = make([]column, len(r.names))
	return r, nil
}

func newReader(src io.Reader, name string, options Options) (*Reader, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	r := &Reader{file: name, options: options, seen: map[uint64]struct{}{}, seed: maphash.MakeSeed()}
	for _, word := range options.MissingValues {
		if got, _ := readAny([]byte(word)); got.class == numberCell {
			r.missingNumbers = append(r.missingNumbers, got.value)
		}
	}
	if options.MissingValues == nil {
		r.missingNumbers = options.Reserved
	}
	r.scanner = scanner{file: name, keep: true}
	text, err := r.openText(src)
	if err != nil {
		return nil, r.errorf(0, noColumn, "%w", err)
	}
	r.scanner.file, r.scanner.src = r.file, text
	return r, nil
}

// openText returns the table as delimited UTF-8 text.
func (r *Reader) openText(whole io.Reader) (io.Reader, error) {
	src := bufio.NewReader(whole)
	var text io.Reader = src
	start, err := src.Peek(5)
	switch signature := string(start[:min(len(start), 4)]); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case signature == "\xd0\xcf\x11\xe0":
		return nil, errors.New("this is an xls workbook, or one with a password; " +
			"save it as xlsx without a password, or as CSV")
	case signature == "PK\x03\x04":
		return r.openSheet(src)
	case r.options.Sheet != "":
		return nil, fmt.Errorf("sheet %s was asked for, but this is not a workbook", quote(r.options.Sheet))
	case string(start) == parquetSignature:
		r.parquet, err = openParquet(whole, src)
		r.options.AllRows, r.scanner.at.lines = true, -1 // the names are on line 0, so a row's line is its number
		r.mark, r.markAssumed = '.', true
		return r.parquet, err
	case len(signature) > 2 && signature[:2] == "\x1f\x8b":
		text, err = gzip.NewReader(src)
		if err != nil {
			return nil, fmt.Errorf("the compressed file is damaged: %w", err)
		}
	}
	decoder, err := r.options.decoder()
	return transform.NewReader(text, decoder), err
}

func (r *Reader) openSheet(src io.Reader) (_ io.Reader, err error) {
	defer recoverDamage(&err, damaged)
	book, err := openWorkbook(src)
	if err != nil {
		return nil, err
	}
	r.sheet, err = book.open(r.options)
	if err != nil {
		return nil, err
	}
	r.file += ", sheet " + quote(r.sheet.name)
	if n := len(book.GetSheetList()); n > 1 && r.options.Sheet == "" {
		r.notef("read sheet %s; the workbook's other sheets are hidden or empty", quote(r.sheet.name))
	}
	// Stored numbers have a decimal point, and show nothing about those typed as text.
	r.mark, r.markAssumed = '.', true
	return r.sheet, nil
}

// Close releases the file of [Open] and the memory of its decoder. It does not close a source that
// was given to [NewReader]. What has been learnt from the rows stays available.
func (r *Reader) Close() (err error) {
	if r.opened != nil {
		err = r.opened.Close()
		r.opened = nil
	}
	if r.sheet != nil {
		r.sheet.book, r.sheet.rows = nil, nil // to free the workbook's memory
	}
	if r.parquet != nil {
		*r.parquet = parquetText{err: os.ErrClosed} // to free its pages
	}
	if r.err == nil {
		r.err = r.errorf(0, noColumn, "%w", os.ErrClosed)
	}
	return err
}
