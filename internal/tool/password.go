package tool

import "github.com/bureauhq/bureau/fault"

// A Password is an optional secret parameter. It is held by a pointer, so that an empty
// one differs from none.
type Password string

// Text returns the password, or "" if none was given.
func (p *Password) Text() string {
	if p == nil {
		return ""
	}
	return string(*p)
}

// Check refuses a password that was given but is empty. That is nearly always a variable
// that was not set, and taking it for none would leave a file unlocked.
func (p *Password) Check(param string) error {
	if p != nil && *p == "" {
		return fault.InvalidParam(param, "must not be empty").WithRemediation("Give the password, or leave '%s' out if there is none.", param)
	}
	return nil
}
