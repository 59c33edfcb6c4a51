package pool

// While a pool is quiet, its idle slots are out on loan: attempts take them and
// give them back without the lock. Whoever takes the lock calls the loan in, so
// the rest of the pool never sees one. Without this, two cores that take turns at the
// lock make each call cost half as much again.

// noLoan is the value of [Pool.lent] while every attempt needs the lock.
const noLoan = -1

// changeLoan takes a lent slot, or gives one back. It reports false if that needs the lock.
func (p *Pool) changeLoan(by int64) bool {
	for {
		lent := p.lent.Load()
		if lent == noLoan || lent+by < 0 {
			return false
		}
		if p.lent.CompareAndSwap(lent, lent+by) {
			return true
		}
	}
}

func (p *Pool) lock() {
	p.mu.Lock()
	if p.lent.Load() != noLoan {
		p.inFlight -= int(p.lent.Swap(noLoan))
	}
}

// unlock lends the slots that need no decision and no record: those that any
// priority may take without a new peak, in a pool that learns nothing from them.
func (p *Pool) unlock() {
	if idle := min(p.spare, p.peak) - p.inFlight; idle >= 0 && len(p.queue) == 0 && p.perKey == nil && p.adaptive == nil {
		p.inFlight += idle
		p.lent.Store(int64(idle))
	}
	p.mu.Unlock()
}
