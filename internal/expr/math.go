package expr

import (
	"math"

	"github.com/eddyq/eddyq/internal/column"
)

// mapWords fills out with f of each word of the first argument.
func (c call) mapWords(f func(uint64) (uint64, bool)) {
	x := c.args[0].vec.Words
	c.words(func(i int) (uint64, bool) { return f(x[i]) })
}

// mapDoubles fills out with f of each double of the first argument.
func (c call) mapDoubles(f func(float64) float64) {
	x := c.args[0].vec.Words
	c.words(func(i int) (uint64, bool) { return finite(f(asDouble(x[i]))) })
}

func unary(f func(uint64) (uint64, bool)) func(call) { return func(c call) { c.mapWords(f) } }
func ofDouble(f func(float64) float64) func(call)    { return func(c call) { c.mapDoubles(f) } }

// numeric returns the kernel of a function with one form for Ints and intervals, and one for Doubles.
func numeric(onInt func(uint64) (uint64, bool), onDouble func(float64) float64) func(call) {
	return func(c call) {
		if c.out.Type == column.Double {
			c.mapDoubles(onDouble)
		} else {
			c.mapWords(onInt)
		}
	}
}

func unchanged(x uint64) (uint64, bool) { return x, true }
func negateInt(x uint64) (uint64, bool) { return subtractInts(0, x) }

func absInt(x uint64) (uint64, bool) {
	abs := max(int64(x), -int64(x))
	return uint64(abs), abs >= 0
}

// exactInt returns the Int that equals a Double.
func exactInt(x uint64) (uint64, bool) {
	f := asDouble(x)
	return uint64(int64(f)), fitsInt(f) && float64(int64(f)) == f
}

// nearestInt rounds half away from zero.
func nearestInt(f float64) (uint64, bool) { return uint64(int64(math.Round(f))), fitsInt(f) }

func fitsInt(f float64) bool { return f >= -(1<<63) && f < 1<<63 }

// ln scales a subnormal first, since math.Log misreads its exponent on amd64.
func ln(f float64) float64 {
	if f < 0x1p-1022 {
		return math.Log(f*0x1p54) - 54*math.Ln2
	}
	return math.Log(f)
}

func pow(c call) {
	x, y := c.args[0], c.args[1]
	c.words(func(i int) (uint64, bool) { return finite(math.Pow(x.double(i), y.double(i))) })
}

func distanceKm(c call) {
	lat1, lon1, lat2, lon2 := c.args[0], c.args[1], c.args[2], c.args[3]
	c.words(func(i int) (uint64, bool) {
		return finite(haversine(lat1.double(i), lon1.double(i), lat2.double(i), lon2.double(i)))
	})
}

// haversine returns the kilometres between two points given in degrees, or NaN for a latitude beyond a pole.
// The conversions round each product, which stops the compiler from fusing it with a sum on some processors.
func haversine(lat1, lon1, lat2, lon2 float64) float64 {
	const meanEarthRadius, radians = 6371.0088, math.Pi / 180
	if math.Abs(lat1) > 90 || math.Abs(lat2) > 90 {
		return math.NaN()
	}
	north, east := math.Sin((lat2-lat1)*(radians/2)), math.Sin((lon2-lon1)*(radians/2))
	h := float64(north*north) + float64(math.Cos(lat1*radians)*math.Cos(lat2*radians)*(east*east))
	return 2 * meanEarthRadius * math.Asin(math.Sqrt(min(h, 1)))
}
