package handler

import (
	"errors"

	"github.com/bureauhq/bureau/fault"
)

// JoinInvalid returns the field errors of several errors as one, unless one is of another kind.
func JoinInvalid(failures ...error) error {
	var problems []fault.FieldError
	for _, err := range failures {
		if errors.Is(err, fault.ValidationFailed) {
			problems = append(problems, fault.From(err).FieldErrors...)
		} else if err != nil {
			return err
		}
	}
	if problems == nil {
		return nil
	}
	return fault.InvalidFields(problems...)
}
