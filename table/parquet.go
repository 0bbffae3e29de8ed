package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// The limits on a Parquet file.
const (
	MaxParquetColumns = parquet.MaxColumnIndex + 1
	// MaxParquetStreamBytes bounds one that arrives as a stream, and so is held in memory. A file has no such limit.
	MaxParquetStreamBytes = 1 << 30
)

// A parquetText is an [io.Reader] that gives a Parquet file as CSV: a line of names, and then a line for each row.
// So one set of rules serves it, workbooks and text files. Every number is written so that it reads back exactly.
type parquetText struct {
	file    *parquet.File
	columns []parquetColumn
	groups  []parquet.RowGroup // those that have not been begun
	left    int64              // rows of the current one

	line, unread []byte
	err          error
}

// A parquetColumn is one field at the top of a file's schema.
type parquetColumn struct {
	name   string
	leaf   int        // its place among the chunks of a row group
	write  cellWriter // nil if the column is nested
	isText bool
	description

	values       parquet.ColumnChunkValueReader
	buffer, rest []parquet.Value
}

// A sizedReader can be read at any place, as a Parquet file must be, since its schema is at its end.
type sizedReader interface {
	io.ReaderAt
	Size() int64
}

// parquetSignature starts a Parquet file. Its last byte, with which Thrift starts
// the integer that comes first in every header, tells it from a text whose first column is named PAR1.
const parquetSignature = "PAR1\x15"

func damagedParquet(cause any) error {
	return fmt.Errorf("this Parquet file is cut short, damaged or encrypted (%v)", cause)
}

// openParquet reads the file through whole if that is a [sizedReader], and otherwise takes all of its stream.
func openParquet(whole, stream io.Reader) (_ *parquetText, err error) {
	content, ok := whole.(sizedReader)
	if !ok {
		data, err := io.ReadAll(io.LimitReader(stream, MaxParquetStreamBytes+1))
		if err != nil {
			return nil, err
		} else if len(data) > MaxParquetStreamBytes {
			return nil, fmt.Errorf("a Parquet stream is limited to %d MiB; give it as a file",
				MaxParquetStreamBytes>>20)
		}
		content = bytes.NewReader(data)
	}
	defer recoverDamage(&err, damagedParquet)
	const readBuffer = 512 // each column has one, and reads its pages past it
	file, err := parquet.OpenFile(content, content.Size(),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readBuffer))
	switch {
	case err != nil && strings.Contains(err.Error(), fmt.Sprint(parquet.MaxColumnIndex, " columns")):
		return nil, fmt.Errorf("a Parquet file is limited to %d columns; save the table as CSV", MaxParquetColumns)
	case err != nil:
		return nil, damagedParquet(err)
	case len(file.Root().Columns()) == 0 || file.NumRows() == 0:
		return nil, errors.New("the Parquet file has no rows or no columns")
	}
	p := &parquetText{file: file, columns: parquetColumns(file), groups: file.RowGroups()}
	for _, c := range p.columns {
		p.line = append(appendQuoted(p.line, []byte(c.name)), ',')
	}
	p.endLine()
	return p, nil
}

func parquetColumns(file *parquet.File) (columns []parquetColumn) {
	isGroup := func(e format.SchemaElement) bool { return !e.Type.Valid }
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), isGroup)
	described := describe(file)
	const fewest, most, inAll = 8, 256, 1 << 17 // values to decode at a time
	fields := file.Root().Columns()
	for _, field := range fields {
		c := parquetColumn{name: strings.TrimSpace(field.Name()), leaf: field.Index()}
		c.description = described[field.Name()]
		c.isIndex = c.isIndex || strings.HasPrefix(c.name, "__index_level_")
		if field.Leaf() && !field.Repeated() {
			c.write, c.isText = writerFor(field.Type(), leaves[c.leaf])
			if c.isDuration && field.Type().Kind() == parquet.Int64 {
				c.write = decimalWriter(c.scale)
			}
			c.buffer = make([]parquet.Value, min(max(inAll/len(fields), fewest), most))
		}
		columns = append(columns, c)
	}
	return columns
}

func (p *parquetText) Read(text []byte) (int, error) {
	for len(p.unread) == 0 {
		if p.err != nil {
			return 0, p.err
		}
		p.err = p.writeRow()
	}
	n := copy(text, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *parquetText) writeRow() (err error) {
	defer recoverDamage(&err, damagedParquet)
	for p.left <= 0 {
		if len(p.groups) == 0 {
			return io.EOF
		}
		p.beginGroup()
	}
	p.left, p.line = p.left-1, p.line[:0]
	for j := range p.columns {
		c := &p.columns[j]
		if c.write != nil && len(c.rest) == 0 {
			n, err := c.values.ReadValues(c.buffer)
			if n == 0 {
				return damagedParquet(fmt.Sprintf("column %s: %v", quote(c.name), err))
			}
			c.rest = c.buffer[:n]
		}
		if c.write != nil {
			if value := c.rest[0]; !value.IsNull() {
				p.line = c.write(p.line, value)
			}
			c.rest = c.rest[1:]
		}
		p.line = append(p.line, ',')
	}
	p.endLine()
	return nil
}

// endLine turns the comma after the last cell into a line end.
func (p *parquetText) endLine() {
	p.line[len(p.line)-1], p.unread = '\n', p.line
}

func (p *parquetText) beginGroup() {
	chunks := p.groups[0].ColumnChunks()
	p.left, p.groups = p.groups[0].NumRows(), p.groups[1:]
	for j := range p.columns {
		c := &p.columns[j]
		if c.values != nil {
			_ = c.values.Close() // this only frees its buffers
		}
		if c.write != nil {
			c.values, c.rest = parquet.NewColumnChunkValueReader(chunks[c.leaf]), nil
		}
	}
}

// readParquetHeader takes the columns from the schema, and passes over the line of their names.
func (r *Reader) readParquetHeader() error {
	for j, c := range r.parquet.columns {
		r.names = append(r.names, c.name)
		if c.name == "" {
			r.names[j] = fmt.Sprintf("column %d", j+1)
		}
	}
	r.header, r.widest, r.scanner.sep = r.names, len(r.names), ','
	return r.scanner.next()
}

// applySchema corrects the first kind of column j by what a Parquet file says of it.
func (r *Reader) applySchema(j int, n cellCounts) error {
	c, stored := &r.columns[j], &r.parquet.columns[j]
	switch {
	case stored.write == nil:
		c.kind = Nested
		if c.use != asFound {
			return r.notNumeric(j)
		}
	case stored.isIndex && c.use == asFound:
		c.kind, c.named = Identifier, true
	case c.kind == Number && c.use != asNumber && (stored.isCategory || stored.isText && n.points+n.commas == 0):
		c.kind, c.numerals = Identifier, true
	case c.kind == Empty && c.use != asNumber && stored.isCategory:
		c.numerals = true
	case stored.isDuration:
		r.notef("the durations in %s are read in seconds", quote(r.names[j]))
	}
	return nil
}
