// Package views keeps what views give: their results, and the history of their states.
//
// A view writes its results on a tape, under consecutive numbers, and each rewrite starts a new tape. A [Shown] says
// how much of which tape readers see, so pausing a view or finishing a rewrite moves no result:
//
//	tape 4   0 1 2 3 4         shown, with the seqs 1 to 5
//	tape 9   0 1 2 3 4 5 6     a rewrite; once it is shown, these have the seqs 6 to 12
//
// Nothing here is synced. Tapes and what is shown of them are the machine's state, so replaying its log after a crash
// writes the same keys with the same values again.
package views

// A State is where a view stands. The numbers are part of the stored format.
type State uint8

// The states.
const (
	Created    State = iota // registered, and not yet started
	Processing              // working through history
	Idle                    // caught up
	Paused                  // its results are withheld
	Completed               // it is not live, and has processed the history that there was
	Failed                  // its query failed, or it could not be rewritten without loss
	Restarted               // a rewrite begins
	Removed                 // dropped

	States = iota // how many there are
)

var stateNames = [States]string{"CREATED", "PROCESSING", "IDLE", "PAUSED", "COMPLETED", "FAILED", "RESTARTED", "REMOVED"}

func (s State) String() string { return stateNames[s] }
