package laureltype

import (
	"encoding/json/v2"
	"errors"

	"github.com/laurel/laurel/internal/jsonerror"
)

// UnmarshalJSON implements json.Unmarshaler. It rejects unknown and duplicate fields, and names are
// case-sensitive.
func (s *Spec) UnmarshalJSON(data []byte) error {
	type specWithoutMethods Spec
	err := json.Unmarshal(data, (*specWithoutMethods)(s), json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	description := jsonerror.DescribeUnmarshal(err)
	if description.Syntactic {
		return Invalidf("spec", "%v", err)
	}
	field := description.IndexedField("spec")
	if numberErr, ok := errors.AsType[*Error](err); ok {
		return numberErr.FieldErrorf(field, "%s", numberErr.Detail)
	}
	return Invalidf(field, "%s", description.Message)
}
