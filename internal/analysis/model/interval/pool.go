package interval

// A Pool is time from which pieces are taken. It is two stacks that meet where
// the last piece was, so a run of takes in order of time costs only its length,
// however many holes there are already.
type Pool struct {
	earlier Set
	later   []Span // latest first
}

// Reset fills the pool with s, which it copies.
func (p *Pool) Reset(s Set) { p.earlier, p.later = append(p.earlier[:0], s...), p.later[:0] }

// Take removes x, and appends the parts of it that were in the pool to taken.
func (p *Pool) Take(x Span, taken Set) Set {
	if x.Len() == 0 {
		return taken
	}
	for n := len(p.earlier); n > 0 && p.earlier[n-1].End > x.Start; n-- {
		p.earlier, p.later = p.earlier[:n-1], append(p.later, p.earlier[n-1])
	}
	for n := len(p.later); n > 0 && p.later[n-1].Start < x.End; n-- {
		s := p.later[n-1]
		if s.Start < x.Start {
			p.earlier = append(p.earlier, Span{s.Start, min(s.End, x.Start)})
		}
		if s.End > x.Start {
			taken = append(taken, s.Clip(x))
		}
		if s.End > x.End {
			p.later[n-1].Start = x.End
			break
		}
		p.later = p.later[:n-1]
	}
	return taken
}

// Left returns what has not been taken, which is good until the next change.
func (p *Pool) Left() Set {
	for n := len(p.later); n > 0; n-- {
		p.earlier, p.later = append(p.earlier, p.later[n-1]), p.later[:n-1]
	}
	return p.earlier
}
