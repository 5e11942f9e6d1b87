package attribute

import (
	"maps"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// sumLosses finds what the goroutines of each role lost, each loss taken alone.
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
			i = len(p.Figures.Roles)
			groups[key] = i
			p.Figures.Roles = append(p.Figures.Roles, &profile.Role{Group: profile.Group{PID: p.PID, Function: p.RoleName(key.role)}})
		}
		t := p.Figures.Roles[i]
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
		t, inside := &p.Figures.Roles[index].Lost, l.Clip(p.options.Window)
		if inside == l.Span {
			t.By[causeOfLoss[l.Kind]] += l.Busy
		} else {
			t.By[causeOfLoss[l.Kind]] += int64(float64(l.Busy) * profile.Ratio(inside.Len(), l.Len()))
		}
		switch {
		case !l.IsSolid() || goroutine == 0:
		case l.Kind == model.Assist:
			if len(assists) >= maxAssists {
				maps.DeleteFunc(assists, func(_ uint64, s interval.Span) bool { return s.End <= l.Start })
			}
			assists[goroutine] = inside
		default:
			t.By[profile.Assist] -= l.Clip(assists[goroutine]).Len() // a wait inside an assist counts once
		}
	}
}

// maxAssists is when sumLosses forgets the assists that have ended. Far fewer goroutines assist at once.
const maxAssists = 1 << 16
