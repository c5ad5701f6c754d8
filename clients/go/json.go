package toolwire

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"unicode/utf8"
)

// encode is [json.Marshal], but refuses a string whose bytes that would replace with U+FFFD.
func encode(value any) ([]byte, error) {
	encoded, err := json.Marshal(value)
	mayBeChanged := bytes.Contains(encoded, []byte(`\ufffd`)) || bytes.ContainsRune(encoded, '\uFFFD')
	if mayBeChanged && hasInvalidText(reflect.ValueOf(value)) {
		return nil, errors.New("a string is not valid UTF-8: send binary data as a file, or use strings.ToValidUTF8")
	}
	return encoded, err
}

// hasInvalidText looks only where encoding/json does, which has shown that there is no cycle.
func hasInvalidText(value reflect.Value) bool {
	if !value.IsValid() || value.Type().Implements(reflect.TypeFor[json.Marshaler]()) {
		return false
	}
	if value.CanAddr() && value.Addr().Type().Implements(reflect.TypeFor[json.Marshaler]()) {
		return false
	}
	switch value.Kind() {
	case reflect.String:
		return !utf8.ValidString(value.String())
	case reflect.Pointer, reflect.Interface:
		return hasInvalidText(value.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for key, member := range value.Seq2() {
			if hasInvalidText(key) || hasInvalidText(member) {
				return true
			}
		}
	case reflect.Struct:
		for i := range value.NumField() {
			field := value.Type().Field(i)
			isSent := (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-"
			if isSent && hasInvalidText(value.Field(i)) {
				return true
			}
		}
	}
	return false
}
