package plan

// Op is what an [Expr] computes.
//
// The checker casts arguments to the types given here, so an evaluator converts nothing. Below, "number" is
// Int or Double, the same for all such arguments and the result, and T is any one type. Unless a comment says
// otherwise, a NULL argument gives NULL. So do overflow, a non-finite result and a value that makes no sense.
type Op uint8

// Leaves.
const (
	Const    Op = iota // Expr.Value
	Column             // column Expr.Index of item Expr.Item
	Param              // parameter Expr.Index
	Now                // the tuple's instant, a Timestamp
	Position           // the Int that numbers item Expr.Item's row in its source; compiled to a Column
)

// Logic and comparison, all giving Bool. The two sides of a comparison have one type, or are an Int and
// a Double, which compare exactly.
const (
	And          Op = iota + Position + 1 // (Bool, Bool, …), three-valued
	Or                                    // (Bool, Bool, …), three-valued
	Not                                   // (Bool)
	IsNull                                // (T), never NULL
	IsTrue                                // (Bool), never NULL
	Equal                                 // (T, T)
	NotEqual                              // (T, T)
	Less                                  // (T, T)
	LessEqual                             // (T, T)
	Greater                               // (T, T)
	GreaterEqual                          // (T, T)
	Same                                  // (T, T): IS NOT DISTINCT FROM, never NULL
	In                                    // (T, T, …): the OR of the first being Equal to each other
	Like                                  // (text, pattern[, escape String])
	ILike                                 // as Like, ignoring case
	RegexpLike                            // (text, pattern String), unanchored RE2
	StartsWith                            // (text, prefix String)
	EndsWith                              // (text, suffix String)
	Contains                              // (text, part String)
	InCIDR                                // (address, network String)
	Any                                   // (T, T[]): the OR of the comparison Op(Expr.Index) with each element
)

// Choice and conversion.
const (
	Case     Op = iota + Any + 1 // (when Bool, then T, …, else T); the else is always there
	Coalesce                     // (T, …)
	NullIf                       // (T, T), compared as Equal does; it has the first's type
	Least                        // (T, …), skipping NULLs
	Greatest                     // (T, …), skipping NULLs
	Cast                         // (T) to Expr.Type; see [CanCast]
	ExactInt                     // (Double) Int: the equal Int, if there is one. It keys joins of the two
)

// Arithmetic.
const (
	Add        Op = iota + ExactInt + 1 // (number, number), (Timestamp, Interval), (Interval, Interval)
	Subtract                            // as Add, and (Timestamp, Timestamp) Interval
	Multiply                            // (number, number), (Interval, Int or Double) Interval
	Divide                              // as Multiply; Ints truncate toward zero
	Modulo                              // (number, number), with the sign of the left
	Negate                              // (number or Interval)
	Abs                                 // (number or Interval)
	Round                               // (number[, digits Int]), half away from zero
	Floor                               // (number)
	Ceil                                // (number)
	Sqrt                                // (Double)
	Pow                                 // (Double, Double)
	Ln                                  // (Double)
	Exp                                 // (Double)
	DistanceKm                          // (lat, lon, lat, lon Double), on a sphere
)

// Text, time, JSON and arrays. Positions and lengths count characters, from 1.
const (
	Lower         Op = iota + DistanceKm + 1 // (String)
	Upper                                    // (String)
	Length                                   // (String) Int
	Trim                                     // (text[, characters String]), from both ends; spaces by default
	Substr                                   // (text String, start Int[, count Int])
	Replace                                  // (text, old, new String)
	Join                                     // (String, String, …): the || operator
	Concat                                   // (String, …), skipping NULLs, never NULL
	SplitPart                                // (text, separator String, n Int); a negative n counts from the end
	RegexpExtract                            // (text, pattern String): the first group, else the whole match
	DateTrunc                                // (unit String, Timestamp[, zone String]); see [TruncUnits]
	Extract                                  // (field String, Timestamp or Interval[, zone String]); see [ExtractType]
	JSONValue                                // (JSON or String, path String) String
	Element                                  // (T[], Int) T
	Cardinality                              // (T[]) Int
)

// PartitionOf is (count Int, T, …) Int, never NULL: the partition of a key, of so many. No SQL says it.
const PartitionOf = Cardinality + 1

// IsComparison reports whether op is one of the six from Equal to GreaterEqual.
func (op Op) IsComparison() bool { return op >= Equal && op <= GreaterEqual }

// Mirror returns the comparison that gives op's answer when the two sides change places.
func (op Op) Mirror() Op {
	return [...]Op{Equal, NotEqual, Greater, GreaterEqual, Less, LessEqual}[op-Equal]
}

// Opposite returns the comparison that is true where op is false.
func (op Op) Opposite() Op {
	return [...]Op{NotEqual, Equal, GreaterEqual, Greater, LessEqual, Less}[op-Equal]
}
