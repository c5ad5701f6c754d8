// Runs the demo's assistant inside a span of its own, and prints the trace id.
package main

import (
	"context"
	"fmt"
	"os"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/trace"

	"toolwire"
	"toolwire/toolwirev1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	provider := trace.NewTracerProvider(trace.WithSyncer(must(otlptracegrpc.New(ctx))))
	defer provider.Shutdown(ctx)
	otel.SetTextMapPropagator(propagation.TraceContext{})

	client := must(toolwire.NewClient(os.Args[1], toolwire.Options{}))
	defer client.Close()

	ctx, span := provider.Tracer("caller").Start(ctx, "plan a trip")
	defer span.End()
	input := "What is the weather in Lisbon, and what did we spend on travel?"
	must(client.Run(ctx, &toolwirev1.RunAgentRequest{Agent: "assistant", Input: input}).Result())
	fmt.Print(span.SpanContext().TraceID())
}
