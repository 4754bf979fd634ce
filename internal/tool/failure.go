package tool

import (
	"errors"
	"syscall"

	"github.com/bureauhq/bureau/fault"
)

// An Input is a file given to a tool. op.File is the one that tools use.
type Input interface {
	// Label returns the file's id or path as the caller gave it, and its name.
	Label() (ref, name string)
}

// BadInput returns the invalid_input error for a file of the parameter "input"
// that cannot be read as what it should be. The format reads on from the file's
// name: "is not a PDF".
func BadInput(in Input, format string, args ...any) *fault.Error {
	_, name := in.Label()
	return fault.InvalidParam("input", "'%s' "+format, append([]any{name}, args...)...)
}

// A Failure is an error in the form that crosses from the sandbox to its parent.
type Failure struct {
	// Input is the file that failed, as the caller gave it, if only one did.
	Input string
	Error *fault.Error
	// Cause is the error's private cause, for the log.
	Cause string
}

// Attempt calls fn, and returns its error or panic as a failure, or nil.
func Attempt(fn func() error) (failure *Failure) {
	defer func() {
		if value := recover(); value != nil {
			failure = failureOf(fault.Recovered(value))
		}
	}()
	if err := fn(); err != nil {
		return failureOf(err)
	}
	return nil
}

func failureOf(err error) *Failure {
	e := fault.From(err)
	switch {
	case errors.Is(err, syscall.EFBIG):
		e = OutOfSpace()
	case errors.Is(err, syscall.ENOMEM): // from a mapping, or the start of an engine
		e = OutOfMemory().WithCause(err)
	}
	failure := &Failure{Error: e}
	if cause := e.Unwrap(); cause != nil {
		failure.Cause = cause.Error()
	}
	return failure
}

// OutOfSpace returns the error for a run that wrote more than it may.
func OutOfSpace() *fault.Error {
	return fault.Newf(fault.LimitExceeded, "The job wrote more than its limit on output size.")
}

// OutOfMemory returns the error for a run that needed more memory than it may have.
func OutOfMemory() *fault.Error {
	return fault.Newf(fault.LimitExceeded, "The job needed more than its limit on memory.")
}
