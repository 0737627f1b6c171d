package server

import (
	"cmp"
	"time"
)

// Limits bound what clients can make a server hold. Zero stands for the default.
type Limits struct {
	QueueRequests int // requests with rows, between their headers and their answer
	QueueBytes    int // the memory of their parsed rows

	Stall    time.Duration // the longest silence within a body
	BodyTime time.Duration // the longest that a whole body may take
}

func (l Limits) orDefaults() Limits {
	return Limits{
		QueueRequests: cmp.Or(l.QueueRequests, 1024), QueueBytes: cmp.Or(l.QueueBytes, 256<<20),
		Stall: cmp.Or(l.Stall, 30*time.Second), BodyTime: cmp.Or(l.BodyTime, 10*time.Minute),
	}
}
