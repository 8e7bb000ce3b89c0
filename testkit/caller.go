package testkit

import (
	"encoding/json"
	"testing"

	"browseragent/tools"
)

// Caller uses the browser tools in the test's own process.
type Caller struct {
	*tools.Session
	T testing.TB
}

// Try calls a tool, which may fail.
func (c Caller) Try(name string, arguments Obj) *tools.Result {
	raw, _ := json.Marshal(arguments)
	return c.Call(c.T.Context(), name, raw)
}

// Do calls a tool that must succeed.
func (c Caller) Do(name string, arguments Obj) *tools.Result {
	c.T.Helper()
	result := c.Try(name, arguments)
	if result.IsError {
		c.T.Fatalf("%s %v: %s", name, arguments, result.Text())
	}
	return result
}

// Fails expects an error that holds some words.
func (c Caller) Fails(name string, arguments Obj, words ...string) *tools.Result {
	c.T.Helper()
	result := c.Try(name, arguments)
	if !result.IsError {
		c.T.Fatalf("%s %v succeeded: %.500s", name, arguments, result.Text())
	}
	Contains(c.T, result.Message, words...)
	return result
}

// Eval returns the value of an expression in the current tab.
func (c Caller) Eval(expression string) string {
	c.T.Helper()
	return c.Do("evaluate", Obj{"expression": expression}).Content
}
