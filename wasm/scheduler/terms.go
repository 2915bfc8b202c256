package scheduler

import "golanes/wasm/store"

// NoCost is the Cost of a task that has none.
const NoCost = -1

// Terms are the options that tasks often share.
type Terms struct {
	Weight   int64
	Cost     float64 `absent:"-1"`
	Timeout  float64
	Deadline float64
	Retry    Retry
	// Item marks a task that a collection took. A full queue never refuses it,
	// and its deadline runs from its first start.
	Item bool
}

// Retry says how often, and after how long, a failed task is tried again.
type Retry struct {
	Retries         int64
	Delay, MaxDelay float64
}

// plain serves every task that has no terms, and is never written.
var plain = Terms{Weight: 1, Cost: NoCost, Timeout: never, Deadline: never}

// termsTable lets the tasks that were added under the same terms share them.
type termsTable struct {
	store.Pool[sharedTerms]
	current int32 // 0 for plain
	flags   flags // that a task begins with
}

type sharedTerms struct {
	Terms
	users int32 // tasks, and the table while they are current
}

// SetTerms sets the terms of the tasks that are added from now on.
func (s *Scheduler) SetTerms(terms *Terms) {
	table, rest := &s.terms, *terms
	if table.flags = 0; rest.Item {
		table.flags |= item
	}
	if rest.Weight != 1 {
		table.flags |= weighted
	}
	rest.Item = false
	if rest.Retry.Retries == 0 {
		rest.Retry = Retry{}
	}
	if rest == *table.of(table.current) {
		return
	}
	table.drop(table.current)
	if table.current = 0; rest != plain {
		var shared *sharedTerms
		table.current, shared = table.Take()
		shared.Terms, shared.users = rest, 1
	}
}

func (table *termsTable) of(i int32) *Terms {
	if i == 0 {
		return &plain
	}
	return &table.At(i).Terms
}

func (s *Scheduler) weight(t *task) int64 {
	if t.has(weighted) {
		return s.terms.At(t.terms).Weight
	}
	return 1
}

func (table *termsTable) drop(i int32) {
	if i == 0 {
		return
	}
	shared := table.At(i)
	if shared.users--; shared.users == 0 {
		table.Give(i)
	}
}
