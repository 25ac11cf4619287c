package laureltype

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// Value is the number in one column.
type Value struct {
	Name   string
	Number Number
}

// Values is the columns of an entry, in the board's order. Its JSON form is an object.
type Values []Value

// Get returns the number in the column called name, or a missing number if there is no such column.
func (v Values) Get(name string) Number {
	for _, value := range v {
		if value.Name == name {
			return value.Number
		}
	}
	return Number{}
}

// columnNameOptions escape strings as encoding/json does.
var columnNameOptions = json.JoinOptions(jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))

// MarshalJSON implements json.Marshaler.
func (v Values) MarshalJSON() ([]byte, error) {
	object := []byte{'{'}
	for i, value := range v {
		if i > 0 {
			object = append(object, ',')
		}
		name, err := json.Marshal(value.Name, columnNameOptions)
		if err != nil {
			return nil, err
		}
		object = value.Number.AppendJSON(append(append(object, name...), ':'))
	}
	return append(object, '}'), nil
}

// UnmarshalJSON implements json.Unmarshaler. It preserves the order of the object's fields.
func (v *Values) UnmarshalJSON(data []byte) error {
	*v = nil
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	switch start, err := decoder.ReadToken(); {
	case err != nil || start.Kind() == jsontext.KindNull:
		return err
	case start.Kind() != jsontext.KindBeginObject:
		return Invalidf("values", `is not an object; use a value such as {"points": 3}`)
	}
	for {
		name, err := decoder.ReadToken()
		if err != nil || name.Kind() == jsontext.KindEndObject {
			return err
		}
		value := Value{Name: name.String()}
		number, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := value.Number.UnmarshalJSON(number); err != nil {
			return err
		}
		*v = append(*v, value)
	}
}
