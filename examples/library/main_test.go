package main

import (
	"strings"
	"testing"
)

func TestEachCustomerIsToldOnce(t *testing.T) {
	const trades = `ts,sym,price
2026-03-04 09:30:00,ACME,99
2026-03-04 09:30:01,ACME,101
2026-03-04 09:30:02,ACME,102
2026-03-04 09:30:03,COG,12.75
`
	const want = `09:30:01 initech: ACME is at 101
09:30:03 globex: COG is at 12.75
`
	var alerts strings.Builder
	if err := watch(strings.NewReader(trades), &alerts); err != nil || alerts.String() != want {
		t.Errorf("got %v and\n%swant\n%s", err, alerts.String(), want)
	}
}
