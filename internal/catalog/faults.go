package catalog

import (
	"fmt"
	"slices"
)

// maxListed is how many errors are listed from one set of rows, where one mistake may recur a million times.
const maxListed = 20

// faults keeps the errors of the earliest rows, in whatever order they are found, and counts the rest.
type faults struct {
	first    []fault
	unlisted int
}

type fault struct {
	row     int
	problem Problem
}

// admit makes room to list an error in a row, or only counts it, which saves writing its message.
func (f *faults) admit(row int) bool {
	if len(f.first) < maxListed {
		return true
	}
	f.unlisted++
	if row >= f.first[maxListed-1].row {
		return false
	}
	f.first = f.first[:maxListed-1]
	return true
}

// add lists an error that has been admitted.
func (f *faults) add(row int, problem Problem) {
	at, _ := slices.BinarySearchFunc(f.first, row+1, func(other fault, row int) int { return other.row - row })
	f.first = slices.Insert(f.first, at, fault{row, problem})
}

func (f *faults) problems() (problems Problems) {
	for _, fault := range f.first {
		problems = append(problems, fault.problem)
	}
	if f.unlisted > 0 {
		last := problems[len(problems)-1]
		problems = append(problems, Problem{
			File: last.File, Line: last.Line, Column: last.Column,
			Message: fmt.Sprintf("… and %d more in these parameters", f.unlisted),
		})
	}
	return problems
}
