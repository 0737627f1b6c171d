package cql

import (
	"slices"
	"strings"
)

// Reads returns the names in a query's FROMs, less those that a WITH defines, and whether it read the whole query.
func (r *Parser) Reads(text string, limits Limits, pipes Pipes) ([]Name, bool) {
	p := r.begin(text, limits, pipes)
	p.reads = &reads{}
	p.query()
	return p.reads.names, p.err == nil
}

// reads gathers names while a query is parsed. Its methods do nothing on nil.
type reads struct {
	names  []Name
	hidden map[string][]string // the spellings that the WITHs in force define, by their lower case
}

func (r *reads) add(name Name) {
	if r != nil && name.Written() && !slices.ContainsFunc(r.hidden[strings.ToLower(name.Text)], name.Matches) {
		r.names = append(r.names, name)
	}
}

func (r *reads) hide(name Name) {
	if r == nil {
		return
	}
	if r.hidden == nil {
		r.hidden = make(map[string][]string)
	}
	key := strings.ToLower(name.Text)
	r.hidden[key] = append(r.hidden[key], name.Text)
}

func (r *reads) reveal(bindings []Binding) {
	if r == nil {
		return
	}
	for _, binding := range bindings {
		key := strings.ToLower(binding.Name.Text)
		r.hidden[key] = r.hidden[key][:len(r.hidden[key])-1]
	}
}
