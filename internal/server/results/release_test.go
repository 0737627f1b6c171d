package results_test

import (
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
)

func TestReleasedResultsKeepTheirSeqsAcrossAGap(t *testing.T) {
	s := results.NewStore(results.Limits{Results: 4})
	read := func(want results.Selection) string {
		r, err := s.Open(want)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		text, _ := r.Read(nil)
		return strings.NewReplacer(`{"query":"v","seq":`, "", "}\n", " ", `"`, "").Replace(string(text))
	}
	one, all := results.Selection{Query: "v", After: new(uint64(1))}, results.Selection{Match: func(string) bool { return true }}
	for _, step := range []struct {
		seqs     []uint64
		one, all string
	}{
		{[]uint64{1, 2, 7}, "{gap:{from:2,to:6} 7 ", "1,cursor:1 2,cursor:2 7,cursor:3 "},
		{[]uint64{8, 9, 10, 11}, "{gap:{from:2,to:7} 8 9 10 11 ", "8,cursor:4 9,cursor:5 10,cursor:6 11,cursor:7 "},
	} {
		for _, seq := range step.seqs {
			s.Release("v", seq, []byte("}\n"))
		}
		if read(one) != step.one || read(all) != step.all {
			t.Errorf("after %v, the view gives %q and all queries give %q", step.seqs, read(one), read(all))
		}
	}
	if s.Release("v", 20, nil); s.Seq("v") != 20 {
		t.Errorf("the seq is %d", s.Seq("v"))
	}
}
