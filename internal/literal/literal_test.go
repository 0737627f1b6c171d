package literal

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/column"
)

// A spelling is some text, and the printed form of its value or the error that it gives.
type spelling struct {
	text string
	want any
}

func printed(v column.Value) string {
	vector := column.Vector{Type: v.Type}
	vector.AppendValue(v)
	return string(AppendText(nil, &vector, 0))
}

func check(t *testing.T, s Syntax, kind column.Type, spellings []spelling) {
	t.Helper()
	for _, c := range spellings {
		v, err := Parse(kind, []byte(c.text))
		if s != (Syntax{}) {
			v = column.Value{Type: kind}
			v.Word, err = s.Word(kind, []byte(c.text))
		}
		if want, bad := c.want.(error); bad && !errors.Is(err, want) || !bad && (err != nil || printed(v) != c.want) {
			t.Errorf("%s %.60q: got %s, %v; want %v", kind, c.text, printed(v), err, c.want)
		}
	}
}

func TestInts(t *testing.T) {
	check(t, Syntax{}, column.Int, []spelling{
		{"70", "70"}, {" +70 ", "70"}, {"70.0", "70"}, {"7e1", "70"}, {"700E-1", "70"}, {"007", "7"}, {"-0", "0"}, {"0e999999999999", "0"},
		{"\u221270", "-70"}, {"1,234,567", "1234567"}, {"1.234.567", "1234567"}, {"1 234", "1234"}, {"12,34,567", "1234567"},
		{"9007199254740993", "9007199254740993"}, {"9007199254740993.000", "9007199254740993"},
		{"9223372036854775807", "9223372036854775807"}, {"-9223372036854775808", "-9223372036854775808"},
		{"9223372036854775808", ErrIntRange}, {"1e19", ErrIntRange}, {"18446744073709551617", ErrIntRange},
		{"70.5", ErrFraction}, {"1.234", ErrFraction}, {"1e-1", ErrFraction}, {"1,234", ErrAmbiguousNumber},
		{"", ErrNumber}, {"-", ErrNumber}, {"0x10", ErrNumber}, {"1_000", ErrNumber}, {"1 2", ErrNumber}, {"--1", ErrNumber},
	})
}

func TestDoubles(t *testing.T) {
	check(t, Syntax{}, column.Double, []spelling{
		{".5", "0.5"}, {"5.", "5"}, {"1.234", "1.234"}, {"-0.0", "0"}, {"-1e-999", "0"}, {"1e21", "1e+21"}, {"1e-7", "1e-7"},
		{"12,5", "12.5"}, {"1.234,50", "1234.5"}, {"1,234.50", "1234.5"}, {"0,123", "0.123"}, {"1234,567", "1234.567"},
		{"1\u202f234,567", "1234.567"}, {"1'234.5", "1234.5"}, {"1,5E+03", "1500"}, {"9007199254740993", "9007199254740992"},
		{"0." + strings.Repeat("0", 20_000) + "1e20001", "1"}, {"9007199254740993." + strings.Repeat("0", 900) + "1", "9007199254740994"},
		{"1,234", ErrAmbiguousNumber}, {"-123,456", ErrAmbiguousNumber}, {"1e309", ErrDoubleRange},
		{"1,23,4", ErrNumber}, {"1.2.3", ErrNumber}, {"12,34.5", ErrNumber}, {"192.168.1.100", ErrNumber}, {".", ErrNumber}, {"1e", ErrNumber},
		{"Inf", ErrNumber}, {"NaN", ErrNumber}, {"0x1p2", ErrNumber}, {"$5", ErrNumber}, {"5%", ErrNumber},
	})
	check(t, Syntax{Decimal: Comma}, column.Double, []spelling{{"1,234", "1.234"}, {"1.234", "1234"}, {"1.5", ErrDecimal}, {"1,234.50", ErrDecimal}})
	check(t, Syntax{Decimal: Point}, column.Double, []spelling{{"1,234", "1234"}, {"1.234", "1.234"}, {"12,5", ErrDecimal}})
}

func TestTimestamps(t *testing.T) {
	const full, toMinute, toDay = "2026-03-04T05:06:07Z", "2026-03-04T05:06:00Z", "2026-03-04T00:00:00Z"
	check(t, Syntax{}, column.Timestamp, []spelling{
		{full, full}, {"2026-03-04t05:06:07z", full}, {" 2026-03-04 05:06:07 ", full}, {"2026-03-04T07:06:07+02:00", full},
		{"2026-03-04 03:36:07 -0130", full}, {"2026-03-04 06:06:07+01", full}, {"2026-03-04 05:06:07 +0000 UTC", full}, {"20260304T050607Z", full},
		{"2026-03-04T05:06:07.5000000000009Z", "2026-03-04T05:06:07.5Z"}, {"2026-03-04 05:06:07,25", "2026-03-04T05:06:07.25Z"},
		{"2026-03-04T05:06", toMinute}, {"2026-03-04", toDay}, {"2026/03/04", toDay}, {"4.3.2026 05:06", toMinute}, {"04.03.2026, 5:06:07", full},
		{"4 March 2026", toDay}, {"04-MAR-2026", toDay}, {"March 4th, 2026 5:06 AM", toMinute}, {"Mar 4, 2026 12:00\u202fam", toDay},
		{"Wed, 04 Mar 2026 05:06:07 GMT", full}, {"04/Mar/2026:05:06:07 +0000", full}, {"Wed Mar  4 05:06:07 UTC 2026", full},
		{"23/04/2026 12:30 PM", "2026-04-23T12:30:00Z"}, {"4/23/2026", "2026-04-23T00:00:00Z"},
		{"2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"}, {"2026-03-03 24:00", toDay}, {"2024-02-29", "2024-02-29T00:00:00Z"},
		{"1772600767", full}, {"1772600767000", full}, {"1772600767000000", full}, {"1772600767000000001", "2026-03-04T05:06:07.000000001Z"},
		{"1772600767.123456789", "2026-03-04T05:06:07.123456789Z"}, {"1772600767000.5", "2026-03-04T05:06:07.0005Z"}, {"1.772600767e9", full},
		{"1e11", "1973-03-03T09:46:40Z"}, {"0", "1970-01-01T00:00:00Z"}, {"-0.5", "1969-12-31T23:59:59.5Z"},
		{"03/04/2026", ErrAmbiguousDate}, {"03-04-2026 05:06", ErrAmbiguousDate}, {"4.3.26", ErrAmbiguousDate}, {"04-Mar-26", ErrAmbiguousDate},
		{"2026-02-29", ErrCalendar}, {"2026-13-01T00:00:00Z", ErrCalendar}, {"2026-03-04 24:01", ErrCalendar}, {"2026-03-04 13:00 PM", ErrCalendar},
		{"0001-01-01T00:00:00Z", ErrTimeRange}, {"9999-12-31", ErrTimeRange}, {"2262-04-11T23:47:16.9Z", ErrTimeRange}, {"99999999999", ErrTimeRange},
		{"", ErrTimestamp}, {"soon", ErrTimestamp}, {"2026-03", ErrTimestamp}, {"March 2026", ErrTimestamp}, {"Mar 4 05:06:07", ErrTimestamp},
		{"2026-03-04 05:06 CST", ErrTimestamp}, {"05:06:07", ErrTimestamp},
	})
}

func syntaxOf(t *testing.T, format, zone string) Syntax {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	f, err := NewTimeFormat(format, location)
	if err != nil {
		t.Fatal(err)
	}
	return Syntax{Time: f}
}

func TestZones(t *testing.T) {
	check(t, syntaxOf(t, "", "Europe/Paris"), column.Timestamp, []spelling{
		{"2026-01-01 12:00:00", "2026-01-01T11:00:00Z"}, {"2026-07-01 12:00", "2026-07-01T10:00:00Z"},
		{"2026-07-01T12:00:00Z", "2026-07-01T12:00:00Z"}, {"0", "1970-01-01T00:00:00Z"},
		{"2026-03-29 01:30", "2026-03-29T00:30:00Z"}, {"2026-03-29 02:30", "2026-03-29T01:30:00Z"}, // skipped
		{"2026-10-25 01:30", "2026-10-24T23:30:00Z"}, {"2026-10-25 02:30", "2026-10-25T01:30:00Z"}, // repeated
	})
}

func TestFormats(t *testing.T) {
	for format, spellings := range map[string][]spelling{
		"%d/%m/%Y %H:%M":      {{"03/04/2026 05:06", "2026-04-03T05:06:00Z"}, {"3/4/2026", ErrFormat}, {"31/04/2026 05:06", ErrCalendar}},
		"%-m/%-e/%y %l:%M %p": {{"3/4/26 5:06 pm", "2026-03-04T17:06:00Z"}, {"3/4/69 12:00 AM", "1969-03-04T00:00:00Z"}},
		"%FT%T%:z":            {{"2026-03-04T05:06:07.5+01:00", "2026-03-04T04:06:07.5Z"}},
		"%Y%m%d%H%M%S.%f":     {{"20260304050607.025", "2026-03-04T05:06:07.025Z"}},
		"%A %d %B %Y":         {{"Wednesday 4 March 2026", "2026-03-04T00:00:00Z"}},
		"%Y-%j":               {{"2024-366", "2024-12-31T00:00:00Z"}, {"2026-366", ErrCalendar}},
		"unix_ms":             {{"1500", "1970-01-01T00:00:01.5Z"}},
		"unix":                {{"1e11", ErrTimeRange}},
	} {
		check(t, syntaxOf(t, format, "UTC"), column.Timestamp, spellings)
	}
	for _, format := range []string{"dd/MM/yyyy", "%H:%M", "%F %Q", "%F %", "%F %I:%M"} {
		if _, err := NewTimeFormat(format, nil); err == nil {
			t.Errorf("format %q was accepted", format)
		}
	}
}

func TestIntervals(t *testing.T) {
	check(t, Syntax{}, column.Interval, []spelling{
		{"90", "90"}, {"90s", "90"}, {"1h30m", "5400"}, {"2d", "172800"}, {"5 Minutes", "300"}, {"1 hour, 1 sec", "3601"}, {"1.5h", "5400"},
		{"-250ms", "-0.25"}, {"0.000000001", "0.000000001"}, {"1\u00b5s", "0.000001"}, {"1 day 1:30:00.5", "91800.5"}, {"0.05m", "3"},
		{"", ErrInterval}, {"1 month", ErrInterval}, {"1h30", ErrInterval}, {"1:30", ErrInterval}, {"h", ErrInterval},
		{"1e10", ErrIntervalRange}, {"200000d", ErrIntervalRange}, {"100000d 100000d", ErrIntervalRange},
	})
	for nanos, want := range map[int64]string{
		0: "0s", 22e9: "22s", 5400e9: "1h30m", -1500e6: "-1.5s", 250e6: "250ms", 1500: "1.5us", 2 * day: "2d", math.MaxInt64: "106751d23h47m16.854775807s",
	} {
		if back, err := ParseInterval([]byte(want)); FormatDuration(nanos) != want || back != nanos || err != nil {
			t.Errorf("%d is written %s, and %s is read as %d, %v", nanos, FormatDuration(nanos), want, back, err)
		}
	}
}

func TestOtherTypes(t *testing.T) {
	check(t, Syntax{}, column.Bool, []spelling{{"TRUE", "true"}, {" yes", "true"}, {"1", "true"}, {"F", "false"}, {"No", "false"}, {"2", ErrBool}, {"", ErrBool}})
	check(t, Syntax{}, column.String, []spelling{{" NA ", " NA "}, {"\xff", ErrUTF8}})
	check(t, Syntax{}, column.JSON, []spelling{{"{ \"a b\":\n[1.0, null] }", `{"a b":[1.0,null]}`}})
	check(t, Syntax{}, column.ArrayOf(column.Int), []spelling{{` [1, "2", null, "NA"]`, "[1,2,null,null]"}, {"[]", "[]"}, {"[1.5]", ErrFraction}, {"1", ErrArray}, {"[", ErrArray}})
	check(t, Syntax{}, column.ArrayOf(column.String), []spelling{{`["a\n", 1, ""]`, `["a\n","1",""]`}, {"[{}]", ErrScalar}})
	check(t, Syntax{}, column.ArrayOf(column.JSON), []spelling{{`[{"a": 1}, "b"]`, `[{"a":1},"b"]`}})
}
