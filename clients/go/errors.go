package toolwire

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"toolwire/toolwirev1"
)

// Code is a kind of failure. The set is open: treat a code you do not know as a failure.
type Code string

// The codes that the server sends, and those of calls that ended before it answered.
const (
	ToolNameRequired     Code = "ToolNameRequired"
	ToolNotFound         Code = "ToolNotFound"
	ToolInputInvalid     Code = "ToolInputInvalid"
	ToolExecutionFailed  Code = "ToolExecutionFailed"
	ToolTimedOut         Code = "ToolTimedOut"
	ToolApprovalRequired Code = "ToolApprovalRequired"
	AgentNotFound        Code = "AgentNotFound"
	InputRequired        Code = "InputRequired"
	ModelKeyMissing      Code = "ModelKeyMissing"
	ModelFailed          Code = "ModelFailed"
	RunLimitExceeded     Code = "RunLimitExceeded"
	OutputInvalid        Code = "OutputInvalid"
	RunCancelled         Code = "RunCancelled"
	DatabaseRequired     Code = "DatabaseRequired"
	RunNotFound          Code = "RunNotFound"
	Conflict             Code = "Conflict"
	ToolCallDenied       Code = "ToolCallDenied"
	ToolOutcomeUnknown   Code = "ToolOutcomeUnknown"
	InvalidRequest       Code = "InvalidRequest"
	Unauthenticated      Code = "Unauthenticated"
	PermissionDenied     Code = "PermissionDenied"
	Overloaded           Code = "Overloaded"
	Unavailable          Code = "Unavailable"
	Internal             Code = "Internal"
	DeadlineExceeded     Code = "DeadlineExceeded"
	Cancelled            Code = "Cancelled"
)

// Error says why a call or a run failed.
type Error struct {
	Code Code
	// Reason is a finer cause in upper snake case, such as "ORDER_NOT_FOUND".
	Reason  string
	Message string
	// Violations names the fields at fault.
	Violations []*toolwirev1.Violation
	// RetryAfter is the least time to wait before another try. It is zero if none was given.
	RetryAfter time.Duration
	// CallID identifies a tool call in the server's logs and spans.
	CallID string

	status *status.Status
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// GRPCStatus lets status.Code read a failed RPC. It is nil for an error that came in an event.
func (e *Error) GRPCStatus() *status.Status { return e.status }

// Is makes errors.Is find context.Canceled and context.DeadlineExceeded.
func (e *Error) Is(target error) bool {
	return e.Code == Cancelled && target == context.Canceled ||
		e.Code == DeadlineExceeded && target == context.DeadlineExceeded
}

// CodeOf returns the code of the [*Error] in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return ""
}

func fromMessage(message *toolwirev1.Error) *Error {
	return &Error{
		Code:       Code(message.GetCode()),
		Reason:     message.GetReason(),
		Message:    message.GetMessage(),
		Violations: message.GetViolations(),
		RetryAfter: message.GetRetryAfter().AsDuration(),
	}
}

// fromRPC reads a failed RPC. One that never reached Toolwire gets its status's name as its code.
// Anything that is not a status, such as nil or io.EOF, is returned as it is.
func fromRPC(err error) error {
	s, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	e := &Error{Code: Code(s.Code().String()), Reason: code.Code(s.Code()).String(), Message: s.Message(), status: s}
	if s.Code() == codes.Canceled {
		e.Code = Cancelled
	}
	for _, detail := range s.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			if detail.Domain == "toolwire" {
				e.Code, e.Reason, e.CallID = Code(detail.Metadata["code"]), detail.Reason, detail.Metadata["call_id"]
				e.Message = strings.TrimPrefix(e.Message, string(e.Code)+": ")
			}
		case *errdetails.BadRequest:
			for _, v := range detail.FieldViolations {
				e.Violations = append(e.Violations, &toolwirev1.Violation{Field: v.Field, Description: v.Description})
			}
		case *errdetails.RetryInfo:
			e.RetryAfter = detail.RetryDelay.AsDuration()
		}
	}
	return e
}
