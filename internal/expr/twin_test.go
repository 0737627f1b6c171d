package expr

import (
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

func randomText(r *rand.Rand, most int, parts ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(parts[r.IntN(len(parts))])
	}
	return text.String()
}

func TestLikeAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	translate := strings.NewReplacer("!%", "%", "%", ".*", "_", ".")
	var p likePattern
	for range 3000 {
		pattern := randomText(r, 7, "a", "b", "é", "%", "%", "_", "!%")
		if err := p.parse([]byte(pattern), []byte("!"), false); err != nil {
			t.Fatal(err)
		}
		twin := regexp.MustCompile("^" + translate.Replace(pattern) + "$")
		prefix, kind := LikePrefix(pattern, "!")
		for range 50 {
			text := randomText(r, 8, "a", "a", "b", "é", "%")
			want, starts := twin.MatchString(text), strings.HasPrefix(text, prefix)
			if p.match([]byte(text)) != want {
				t.Fatalf("%q LIKE %q should be %v", text, pattern, want)
			}
			if want && !starts || kind == LikeExact && want != (text == prefix) || kind == LikePrefixOnly && want != starts {
				t.Fatalf("%q LIKE %q is %v, against the prefix %q of kind %d", text, pattern, want, prefix, kind)
			}
		}
	}
}

func TestAddressesAgreeWithNetip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	valid := 0
	for range 200_000 {
		text := randomText(r, 10, "1:", "1:", "aB0:", "0:ffff:", ":", "::", "7", "g", "1.2.3.4", "255.", "0.", "00")
		want, _ := netip.ParseAddr(text)
		if got := ParseAddress([]byte(text)); got != want {
			t.Fatalf("%q reads as %v, want %v", text, got, want)
		}
		valid += int(column.BoolWord(want.IsValid()))
	}
	if valid < 1000 {
		t.Errorf("only %d of the addresses were valid", valid)
	}
}

func TestRoundAgreesWithExactDecimals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	for range 30_000 {
		f, places := float64(r.Int64()>>r.IntN(64)*(1-2*r.Int64N(2)))/math.Pow10(r.IntN(12)), r.IntN(12)
		exact, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
		if want, _ := strconv.ParseFloat(exact.FloatString(places), 64); roundDouble(f, places) != want {
			t.Fatalf("round(%v, %d) = %v, want %v", f, places, roundDouble(f, places), want)
		}
	}
}

// A zone remembers its latest answer, which must never show in the next one.
func TestZoneAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 5))
	for _, name := range []string{"Europe/Paris", "Australia/Lord_Howe", "America/Ciudad_Juarez", "Pacific/Apia", "UTC"} {
		z, _ := loadZone(name)
		for i, utc := 0, int64(0); i < 20_000; i++ {
			if utc += r.Int64N(60*day) - 30*day; i%50 == 0 {
				utc = r.Int64N(80 * 365 * day)
			}
			if _, want := time.Unix(utc, 0).In(z.location).Zone(); z.offsetAt(utc) != int64(want) {
				t.Fatalf("%s at %d: the offset is %d, want %d", name, utc, z.offsetAt(utc), want)
			}
		}
	}
}

// FuzzText checks that no text, UTF-8 or not, makes a function panic or break a vector's invariants.
func FuzzText(f *testing.F) {
	f.Add(`{"a":[1,"\u00e9"]}`, "$.a[1]", int64(1))
	f.Add("a\xffé%", "%\xc3_", int64(-1))
	f.Add("::1.2.3.4", "::/96", int64(math.MinInt64))
	f.Fuzz(func(t *testing.T, a, b string, n int64) {
		x, y, k := plan.NewConst(column.StringValue(a)), plan.NewConst(column.StringValue(b)), plan.NewConst(column.IntValue(n))
		for _, op := range []plan.Op{plan.Like, plan.ILike, plan.InCIDR, plan.Trim, plan.JSONValue, plan.RegexpExtract} {
			valueOf(t, newCall(op, "", []*plan.Expr{x, y}))
		}
		valueOf(t, plan.NewCall(plan.ILike, column.Bool, x, x, y))
		valueOf(t, plan.NewCall(plan.Substr, column.String, x, k, k))
		valueOf(t, plan.NewCall(plan.SplitPart, column.String, x, y, k))
		for to := column.Int; to <= column.JSON; to++ {
			valueOf(t, plan.NewCall(plan.Cast, to, x))
		}
		got := valueOf(t, plan.NewCall(plan.Replace, column.String, x, y, x))
		if b != "" && !got.Null && got.Text != strings.ReplaceAll(a, b, a) {
			t.Errorf("replace(%q, %q, %q) = %q", a, b, a, got.Text)
		}
		if got := string(upperCase.append(nil, []byte(a))); got != strings.ToUpper(a) {
			t.Errorf("upper(%q) = %q", a, got)
		}
		want, _ := netip.ParseAddr(a)
		if got := ParseAddress([]byte(a)); got != want && want.Zone() == "" {
			t.Errorf("%q reads as %v, want %v", a, got, want)
		}
	})
}
