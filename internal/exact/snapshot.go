package exact

import (
	"math/big"

	"github.com/eddyq/eddyq/internal/snap"
)

// Transfer writes or reads w.
func (w *Wide) Transfer(c *snap.Coder) { snap.Ints(c, &w.hi, &w.lo) }

// Transfer writes or reads s.
func (s *Sum) Transfer(c *snap.Coder) {
	s.narrow.Transfer(c)
	snap.Int(c, &s.exponent)
	isWide := s.wide != nil
	if c.Bool(&isWide); isWide {
		if c.Reading() {
			s.wide = new(wideSum)
		}
		transferBig(c, &s.wide.total)
	}
}

// Transfer writes or reads m.
func (m *Moments) Transfer(c *snap.Coder) {
	snap.Int(c, &m.Count)
	snap.Ints(c, &m.sumX, &m.squaresX)
	transferBig(c, &m.sum)
	transferBig(c, &m.squares)
}

func transferBig(c *snap.Coder, n *big.Int) {
	magnitude, isNegative := n.Bytes(), n.Sign() < 0
	snap.Numbers(c, &magnitude)
	if c.Bool(&isNegative); c.Reading() {
		if n.SetBytes(magnitude); isNegative {
			n.Neg(n)
		}
	}
}
