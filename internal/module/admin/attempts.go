package admin

import (
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/op"
)

// How many wrong guesses at a password or the setup token are heard in a window.
const (
	guessWindow       = 5 * time.Minute
	guessesPerName    = 10
	guessesPerAddress = 30
)

// attempts counts guesses, by where they come from and by whom they are aimed at.
type attempts struct{ byAddress, byName *rate.Limiter }

func newAttempts() attempts { return attempts{rate.New(guessWindow), rate.New(guessWindow)} }

// try makes a guess, unless there have been too many. It is counted before it is
// made, so that guesses sent together gain nothing, and refunded if it was right.
func (a attempts) try(from op.Origin, username string, guess func() error) error {
	address, name := network.Client(from.Address), normalizeUsername(username)
	if v := a.byAddress.Take(address, guessesPerAddress); !v.Allowed {
		return tooMany("from this address", v)
	}
	if v := a.byName.Take(name, guessesPerName); !v.Allowed {
		a.byAddress.Refund(address)
		return tooMany("for this username", v)
	}
	err := guess()
	if err == nil {
		a.byAddress.Refund(address)
	}
	if err == nil || errors.Is(err, fault.RateLimited) { // a guess that found no turn was never heard
		a.byName.Refund(name)
	}
	return err
}

func tooMany(which string, v rate.Verdict) error {
	return fault.RetryAfter(fault.RateLimited, v.Reset, "There have been too many attempts %s.", which).
		WithRemediation("Wait up to five minutes, as retry_after_seconds says, and try again.")
}
