package table

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// Parquet has no type for an index, a category or a duration, so its writers describe them in the file's metadata.

// A description is what that metadata says of one column.
type description struct {
	isIndex bool // pandas stored the labels of its rows here

	isCategory, isOrdered bool
	categories            int

	isDuration bool
	scale      int // a duration counts units of 10^−scale seconds
}

// describe returns the descriptions by the columns' names. It panics if Arrow's schema is damaged.
func describe(file *parquet.File) map[string]description {
	var pandas struct {
		Index   []any `json:"index_columns"` // a name, or the description of a range that is not stored
		Columns []struct {
			Field    string `json:"field_name"`
			Type     string `json:"pandas_type"`
			Metadata struct {
				Categories int  `json:"num_categories"`
				Ordered    bool `json:"ordered"`
			} `json:"metadata"`
		} `json:"columns"`
	}
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &pandas) // without it, each column is what it is stored as
	described := map[string]description{}
	for _, c := range pandas.Columns {
		described[c.Field] = description{
			isIndex:    slices.Contains(pandas.Index, any(c.Field)),
			isCategory: c.Type == "categorical", isOrdered: c.Metadata.Ordered, categories: c.Metadata.Categories,
		}
	}
	if text, found := file.Lookup("ARROW:schema"); found {
		describeDurations(text, described)
	}
	return described
}

// describeDurations reads Arrow's schema, which is a message in base 64.
func describeDurations(schema string, described map[string]description) {
	// These are the places of fields in their tables, and of a type in its union, in Message.fbs and Schema.fbs.
	const messageHeader, schemaFields, fieldName, fieldKind, fieldType, durationUnit, duration = 2, 1, 0, 2, 3, 0, 18
	message, err := base64.StdEncoding.DecodeString(schema)
	if err != nil {
		panic(err)
	}
	root := flatPlace{bytes.TrimPrefix(message, []byte("\xff\xff\xff\xff")), 4} // after a marker and the length
	fields := root.follow().field(messageHeader).follow().field(schemaFields).follow()
	for k := range min(fields.integer(), MaxParquetColumns) {
		field := fields.plus(4 + 4*k).follow()
		if field.field(fieldKind).byteOr(0) == duration {
			const milliseconds = 1 // the default unit, after seconds and before microseconds and nanoseconds
			name := field.field(fieldName).follow()
			key := string(name.data[name.at+4:][:name.integer()])
			d := described[key]
			d.isDuration, d.scale = true, 3*field.field(fieldType).follow().field(durationUnit).byteOr(milliseconds)
			described[key] = d
		}
	}
}

// A flatPlace is a place in a message of FlatBuffers. That of an absent field has no data.
type flatPlace struct {
	data []byte
	at   int
}

func (p flatPlace) plus(offset int) flatPlace { return flatPlace{p.data, p.at + offset} }
func (p flatPlace) integer() int              { return int(int32(binary.LittleEndian.Uint32(p.data[p.at:]))) }
func (p flatPlace) short() int                { return int(binary.LittleEndian.Uint16(p.data[p.at:])) }
func (p flatPlace) follow() flatPlace         { return p.plus(p.integer()) }

func (p flatPlace) byteOr(absent int) int {
	if p.data == nil {
		return absent
	}
	return int(p.data[p.at])
}

// field finds one in a table, which points back to a list of two sizes and then the offsets of its fields.
func (p flatPlace) field(k int) flatPlace {
	list, entry := p.plus(-p.integer()), 4+2*k
	if entry >= list.short() || list.plus(entry).short() == 0 {
		return flatPlace{}
	}
	return p.plus(list.plus(entry).short())
}

// Categories returns those of a pandas categorical in a Parquet file, in their order and with any that no row has. It
// also reports whether that order ranks them. It returns none for any other column, or if the file has lost
// the order, as it has unless the categories are text in a dictionary.
func (r *Reader) Categories(column int) (categories []string, ordered bool, err error) {
	if r.parquet == nil || column >= len(r.parquet.columns) {
		return nil, false, nil
	}
	c := &r.parquet.columns[column]
	if !c.isCategory || !c.isText {
		return nil, false, nil
	}
	defer recoverDamage(&err, damagedParquet)
	pages := r.parquet.file.RowGroups()[0].ColumnChunks()[c.leaf].Pages().(*parquet.FilePages)
	defer func() { _ = pages.Close() }() // this only frees its buffers
	dictionary, err := pages.ReadDictionary()
	if err != nil || dictionary == nil || dictionary.Len() != c.categories {
		return nil, false, err
	}
	for k := range dictionary.Len() {
		categories = append(categories, strings.TrimSpace(string(dictionary.Index(int32(k)).ByteArray())))
	}
	return categories, c.isOrdered, nil
}
