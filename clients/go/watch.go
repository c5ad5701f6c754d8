package toolwire

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Only these typed streams are safe to ask for again. A tool's, whatever its name, would run twice.
var typedWatch = regexp.MustCompile(`^/[\w.]+\.AgentService/Watch\w+$`)

// reconnecting marks the calls of [Client.WatchRun].
type reconnecting struct{ grpc.EmptyCallOption }

func isWatch(method string, opts []grpc.CallOption) bool {
	if !typedWatch.MatchString(method) {
		return slices.Contains(opts, grpc.CallOption(reconnecting{}))
	}
	// Behind a gateway, another server may have a service of this name.
	described := describe(method)
	return described != nil && described.Input().Fields().ByName("after_sequence") != nil &&
		described.Output().Fields().ByName("run_completed") != nil
}

// describe finds a method, given as "/package.Service/Method", among the program's stubs.
func describe(method string) protoreflect.MethodDescriptor {
	name := strings.Replace(strings.TrimPrefix(method, "/"), "/", ".", 1)
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name))
	described, _ := found.(protoreflect.MethodDescriptor)
	return described
}

// watch is the [repeater] that asks for a durable run's events after the last one so far.
// It finds fields by name, since each typed agent has messages of its own.
type watch struct {
	ctx     context.Context
	conn    *grpc.ClientConn
	request protoreflect.Message
	pauses  pauses
	ended   bool
}

func (w *watch) start(request proto.Message) { w.request = request.ProtoReflect() }

func (w *watch) next() (proto.Message, error) { return proto.Clone(w.request.Interface()), nil }

func (w *watch) received(response proto.Message) {
	event := response.ProtoReflect()
	field := event.Descriptor().Fields().ByName
	w.request.Set(w.request.Descriptor().Fields().ByName("after_sequence"), event.Get(field("sequence")))
	w.pauses = pauses{}
	w.ended = event.Has(field("run_completed")) || event.Has(field("run_failed"))
}

func (w *watch) failed(err error) error {
	if w.ended {
		return io.EOF
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok || !mayPass(w.ctx, w.conn, failure) {
		return err
	}
	if stopped := sleep(w.ctx, w.conn, w.pauses.after(failure), failure); stopped != nil {
		return stopped
	}
	return nil
}
