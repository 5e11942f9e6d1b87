package attribute

import (
	"maps"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// LostTime is what a group of goroutines lost, each loss taken alone: those of
// one role, or where that is unknown one goroutine.
type LostTime struct {
	Function  string
	Goroutine uint64 // the first of them; 0 if the hooks summed them all together
	Members   int    // that were reported one by one
	HasMore   bool   // the hooks summed the time of others without counting them
	Split
}

func (p *Process) sumLosses() {
	type group struct {
		role      Role
		goroutine uint64
	}
	groups, counted := map[group]int{}, perGoroutine[bool]{}
	indexOf := func(l *model.Loss) int {
		key := group{role: p.roleOf(l.Goroutine)}
		if l.Goroutine == 0 {
			key.role = p.byStack[l.Stack].role()
		} else if key.role == 0 {
			key.goroutine = l.Goroutine
		}
		i, ok := groups[key]
		if !ok {
			i = len(p.Lost)
			groups[key] = i
			p.Lost = append(p.Lost, LostTime{Function: p.RoleName(key.role)})
		}
		t := &p.Lost[i]
		if l.Goroutine == 0 {
			t.HasMore = true
		} else if isCounted := counted.at(l.Goroutine); !*isCounted {
			*isCounted = true
			if t.Members == 0 {
				t.Goroutine = l.Goroutine
			}
			t.Members++
		}
		return i
	}
	assists := map[uint64]interval.Span{} // each goroutine's latest, until it has been left behind
	var goroutine uint64
	var index int
	for l := range p.Losses.All {
		if !l.Touches(p.options.Window) {
			continue
		}
		if l.Goroutine != goroutine || goroutine == 0 {
			goroutine, index = l.Goroutine, indexOf(l)
		}
		t, inside := &p.Lost[index], l.Clip(p.options.Window)
		if inside == l.Span {
			t.By[causeOfLoss[l.Kind]] += l.Busy
		} else {
			t.By[causeOfLoss[l.Kind]] += int64(float64(l.Busy) * ratio(inside.Len(), l.Len()))
		}
		switch {
		case !l.IsSolid() || goroutine == 0:
		case l.Kind == model.Assist:
			if len(assists) >= maxAssists {
				maps.DeleteFunc(assists, func(_ uint64, s interval.Span) bool { return s.End <= l.Start })
			}
			assists[goroutine] = inside
		default:
			t.By[Assist] -= l.Clip(assists[goroutine]).Len() // a wait inside an assist counts once
		}
	}
}

// maxAssists is when sumLosses forgets the assists that have ended. Far fewer goroutines assist at once.
const maxAssists = 1 << 16
