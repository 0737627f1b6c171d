package feed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/literal"
)

// A property is something that a message has besides its data.
type property uint8

const (
	ofKey property = iota
	ofTopic
	ofPartition
	ofOffset
	ofTimestamp
)

var properties = map[string]property{
	"_key": ofKey, "_topic": ofTopic, "_subject": ofTopic, "_path": ofTopic,
	"_partition": ofPartition, "_offset": ofOffset, "_timestamp": ofTimestamp,
}

// A metaColumn is filled from a property.
type metaColumn struct {
	codec.Column
	property
	at               int // among the declared columns
	isTime, required bool
	syntax           literal.Syntax
	values           column.Vector // for each message of the batch in hand
	text             []byte
}

// divide returns the schema of what a message's data holds, where its columns are declared, and the other columns.
func divide(s *codec.Schema) (data *codec.Schema, places []int, meta []metaColumn, err error) {
	data = new(*s)
	data.Columns, data.Key, data.Time, data.SkipBad = nil, nil, -1, true
	for i, c := range s.Columns {
		if p, ok := properties[cmp.Or(c.From, c.Name)]; ok {
			format, err := literal.NewTimeFormat(c.Format, c.Zone)
			if err != nil {
				return nil, nil, nil, err
			}
			meta = append(meta, metaColumn{
				Column: c, property: p, at: i, isTime: i == s.Time, required: i == s.Time && !s.Table,
				syntax: literal.Syntax{Decimal: s.Decimal, Time: format},
			})
			continue
		}
		if i == s.Time {
			data.Time = len(places)
		}
		if slices.Contains(s.Key, i) {
			data.Key = append(data.Key, len(places))
		}
		data.Columns, places = append(data.Columns, c), append(places, i)
	}
	return data, places, meta, nil
}

// add appends a message's value, or NULL and the reason why it has none that will do.
func (c *metaColumn) add(m *connect.Message, now, latest int64) *codec.Error {
	var err error
	switch c.text = c.text[:0]; c.property {
	case ofKey:
		c.text = append(c.text, m.Key...)
		err = c.addText(latest)
	case ofTopic:
		c.text = append(c.text, m.Topic...)
		err = c.addText(latest)
	case ofPartition:
		err = c.addNumber(int64(m.Partition), latest)
	case ofOffset:
		err = c.addNumber(m.Offset, latest)
	case ofTimestamp:
		err = c.addTime(cmp.Or(m.Time, now), latest)
	}
	if err == nil {
		return nil
	}
	c.values.AppendNull()
	return &codec.Error{Column: c.Name, Reason: err, Value: string(c.text[:min(len(c.text), 100)])}
}

func (c *metaColumn) addNumber(n, latest int64) error {
	if c.Type == column.Int {
		return c.addWord(uint64(n), latest)
	}
	c.text = strconv.AppendInt(c.text, n, 10)
	return c.addText(latest)
}

func (c *metaColumn) addTime(nanos, latest int64) error {
	if c.Type == column.Timestamp || c.Type == column.Int {
		return c.addWord(uint64(nanos), latest)
	}
	c.text = time.Unix(0, nanos).UTC().AppendFormat(c.text, time.RFC3339Nano)
	return c.addText(latest)
}

func (c *metaColumn) addWord(word uint64, latest int64) error {
	if c.isTime && int64(word) > latest {
		return codec.ErrFuture
	}
	c.values.AppendWord(word)
	return nil
}

func (c *metaColumn) addText(latest int64) error {
	switch {
	case len(c.text) == 0 && c.required:
		return errors.New("the message has no value for it")
	case len(c.text) == 0:
		c.values.AppendNull()
	case !c.Type.HasBytes():
		word, err := c.syntax.Word(c.Type, c.text)
		if err != nil {
			return err
		}
		return c.addWord(word, latest)
	case c.Type != column.String:
		return fmt.Errorf("%s cannot be read as %s (declare it as a string)", cmp.Or(c.From, c.Name), c.Type)
	case !utf8.Valid(c.text):
		return errors.New("not text in UTF-8")
	case len(c.text) > column.MaxBytes, c.MaxLength > 0 && utf8.RuneCount(c.text) > c.MaxLength:
		return fmt.Errorf("longer than %d characters", cmp.Or(c.MaxLength, column.MaxBytes))
	default:
		c.values.AppendText(c.text)
	}
	return nil
}
