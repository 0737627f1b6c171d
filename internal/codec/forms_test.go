package codec

import "testing"

func TestForms(t *testing.T) {
	check(t, only(schemaOf("s", "a:string b:string", skipping)),
		example{"UTF-16", "\xff\xfea\x00,\x00b\x00\n\x001\x00,\x00\xe9\x00", `2: "1" "é"`},
		example{"UTF-16 with no mark", "{\x00}\x00\n\x00", "1: null null"},
		example{"Windows-1252", "a,b\nZo\xeb,\x80\n", `2: "Zoë" "€"`},
		example{"semicolons", "a;b\n1;2\n", `2: "1" "2"`},
		example{"semicolons and quotes", "\"a\";\"b\"\n1;2\n", `2: "1" "2"`},
		example{"tabs", "a\tb\n1\t2\n", `2: "1" "2"`},
		example{"carriage returns", "a,b,c\r1,2,3\r", `2: "1" "2"`},
		example{"JSON with carriage returns", "{}\r{}\r", "1: null null\n2: null null"},
		example{"an array", "[\n{\"a\":1}\n]", `2: "1" null`},
		example{"pretty", "{\n  \"a\": 1\n}", `1: "1" null`},
		example{"a title", "Prices\na,b\n1,2\n", `3: "1" "2"`},
		example{"a heading in brackets is no array", "[x],a,b\n0,1,2\n", `2: "1" "2"`},
	)
}
