package op

// Supervision is what an account, a token or a grant must ask a person for, and how
// much it may do in a day. Package supervise enforces it.
type Supervision struct {
	Approve      []string `json:"approve,omitempty" is:"max=50,itemmax=1000" doc:"Hold back for a person's approval whatever would do one of these: a pattern such as *.delete, with any condition, as in deals.update if before.stage == 'won'."`
	ApproveOver  *int     `json:"approve_over,omitempty" is:"min=0,max=1000000000" doc:"Hold back any call that changes more records than this."`
	DailyChanges *int     `json:"daily_changes,omitempty" is:"min=0,max=1000000000" doc:"The most records that it may change in a day."`
	DailyRuns    *int     `json:"daily_runs,omitempty" is:"min=0,max=1000000000" doc:"The most tools that it may run in a day."`
	RateLimit    *int     `json:"rate_limit,omitempty" is:"min=1,max=1000000000" doc:"Its own limit of requests a minute, within the workspace's."`
}

// IsZero reports whether nothing is set.
func (s Supervision) IsZero() bool {
	return len(s.Approve) == 0 && s.ApproveOver == nil && s.DailyChanges == nil && s.DailyRuns == nil && s.RateLimit == nil
}

// An Oversight is a [Supervision] with the account, token or grant that it was set on.
// All callers under it share its budgets and its rate.
type Oversight struct {
	HolderID string `json:"holder_id" doc:"The id of the account, token or grant that it was set on."`
	Supervision
}

// Supervised reports whether any of the caller's calls may be held back.
func (c *Caller) Supervised() bool { return len(c.Oversight) > 0 }
