package engine

// This file alone reads the text of DuckDB's errors.

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
)

// duckError is the Cause of a translated error. DuckDB prints it as "<class> Error: <message>".
type duckError struct {
	class, message string
	excerpt        string // of the statement, with a mark at the error
}

var (
	errorClass     = regexp.MustCompile(`^([A-Za-z ]{2,30}?) Error: `)
	errorExcerpt   = regexp.MustCompile(`\n\nLINE \d+: .*\n *\^$`)
	mayHoldSecrets = regexp.MustCompile(`(?i)^\W*(ATTACH|CREATE\b[\w\s]*\bSECRET)\b`)
	secretValue    = regexp.MustCompile(`(?i)(password\s*=\s*|\b(?:password|session_token)\s+\B|X-Amz-(?:Signature|Security-Token)=)('(?:[^'\\]|\\.|'')*'?|\S+)`)
	urlPassword    = regexp.MustCompile(`(://[^/\s:@]*:)\S*@`)
)

func parseError(text, sql string) *duckError {
	e := &duckError{message: text}
	if match := errorClass.FindStringSubmatch(text); match != nil {
		e.class, e.message = match[1], text[len(match[0]):]
	}
	if at := errorExcerpt.FindStringIndex(e.message); at != nil {
		if !mayHoldSecrets.MatchString(sql) {
			e.excerpt = e.message[at[0]:]
		}
		e.message = e.message[:at[0]]
	}
	return e
}

func (e *duckError) Error() string {
	text := e.message + e.excerpt
	if e.class != "" {
		text = e.class + " Error: " + text
	}
	return urlPassword.ReplaceAllString(secretValue.ReplaceAllString(text, "${1}***"), "${1}***@")
}

func (e *duckError) isInterrupt() bool { return e.class == "INTERRUPT" }

const keptPrefix = "lakegate-go:"

func keptErrorText(serial int) string { return keptPrefix + strconv.Itoa(serial) }

// keptSerial undoes keptErrorText, and returns 0 for any other error.
func (e *duckError) keptSerial() int {
	digits, ok := strings.CutPrefix(e.message, keptPrefix)
	if !ok {
		return 0
	}
	serial, _ := strconv.Atoi(digits)
	return serial
}

// rule translates the errors of some classes whose message matches. Messages quote users' values,
// so a pattern is anchored wherever one could come first.
type rule struct {
	classes string // separated by |; "" is any
	pattern *regexp.Regexp
	code    pgerr.Code
	message string // may name the pattern's groups
}

func when(classes, pattern string, code pgerr.Code, message string) rule {
	return rule{classes, regexp.MustCompile("(?s)" + pattern), code, message}
}

const decimalOverflow = `^Overflow in \w+ of DECIMAL|^(Could not cast value|Casting value) .* to (type )?DECIMAL`

const numberTooLarge = `^(Type \w+ with value \S+ can't be cast because the value is out of range for the destination|Failed to cast decimal value \S+ to) type `

// The first rule that matches wins.
var rules = []rule{
	when("Out of Range", `^Overflow in \w+ of INT16`, pgerr.NumericValueOutOfRange, "smallint out of range"),
	when("Out of Range", `^Overflow in \w+ of INT32`, pgerr.NumericValueOutOfRange, "integer out of range"),
	when("Out of Range", `^Overflow in \w+ of INT64`, pgerr.NumericValueOutOfRange, "bigint out of range"),
	when("Conversion", numberTooLarge+`INT16`, pgerr.NumericValueOutOfRange, "smallint out of range"),
	when("Conversion", numberTooLarge+`INT32`, pgerr.NumericValueOutOfRange, "integer out of range"),
	when("Conversion", numberTooLarge+`INT64`, pgerr.NumericValueOutOfRange, "bigint out of range"),
	when("Conversion", `^Type INT32 with value \d+-\d\d-\d\d can't be cast`, pgerr.DatetimeFieldOverflow, "date out of range for timestamp"),
	when("Out of Range|Conversion", decimalOverflow, pgerr.NumericValueOutOfRange, "numeric field overflow"),
	when("Invalid Input", `^More than one row returned by a subquery`, pgerr.CardinalityViolation,
		"more than one row returned by a subquery used as an expression"),
	when("Out of Range", ``, pgerr.NumericValueOutOfRange, "value out of range"),
	when("Conversion", ``, pgerr.InvalidTextRepresentation, "invalid input syntax"),
	when("Invalid Input", ``, pgerr.InvalidParameterValue, "invalid argument"),
	when("Out of Memory", ``, pgerr.OutOfMemory, "out of memory"),
	when("TransactionContext", `Exceeded the maximum retry count|[Cc]onflict`, pgerr.SerializationFailure, "could not serialize access due to concurrent update"),
}

var raised = regexp.MustCompile(`(?s)^` + regexp.QuoteMeta(ducksql.RaisePrefix) + `([0-9A-Z]{5}):(.*)`)

func (e *duckError) translate() *pgerr.Error {
	if match := raised.FindStringSubmatch(e.message); match != nil && e.class == "Invalid Input" {
		return &pgerr.Error{Code: pgerr.Code(match[1]), Message: match[2]}
	}
	for _, r := range rules {
		if r.classes != "" && !strings.Contains("|"+r.classes+"|", "|"+e.class+"|") {
			continue
		}
		if groups := r.pattern.FindStringSubmatchIndex(e.message); groups != nil {
			message := r.pattern.ExpandString(nil, r.message, e.message, groups)
			return &pgerr.Error{Code: r.code, Message: string(message), Cause: e}
		}
	}
	return pgerr.From(e)
}

func causeOf(err error) *duckError {
	var cause *duckError
	if errors.As(err, &cause) {
		return cause
	}
	return &duckError{}
}

// IsCommitRace reports that a DuckLake commit failed because another snapshot came first.
func IsCommitRace(err error) bool {
	cause := causeOf(err)
	return cause.class == "TransactionContext" &&
		(strings.Contains(cause.message, "Exceeded the maximum retry count") || strings.Contains(cause.message, "Transaction conflict"))
}

var decimalOverflowPattern = regexp.MustCompile(decimalOverflow)

// IsDecimalOverflow reports an overflow that wider decimals might not have.
func IsDecimalOverflow(err error) bool {
	return decimalOverflowPattern.MatchString(causeOf(err).message)
}

var (
	missingFile = regexp.MustCompile(`^No files found|\(HTTP 404|404 \(Not Found\)`)
	badFile     = regexp.MustCompile(`^(CSV Error|Error when sniffing|Malformed JSON|JSON transform error|No magic bytes|File .* too small to be a Parquet)`)
)

// IsMissingFile reports that a file to be read does not exist.
func IsMissingFile(err error) bool { return missingFile.MatchString(causeOf(err).message) }

// IsBadFile reports that a file to be read is not in the format that was asked for.
func IsBadFile(err error) bool { return badFile.MatchString(causeOf(err).message) }

// IsFatal reports that the error may have invalidated the instance, which must then be opened again.
func IsFatal(err error) bool {
	class := causeOf(err).class
	return class == "FATAL" || class == "INTERNAL"
}

// Reason is DuckDB's own text for an error, for the operator only. It may hold paths and data, and has passwords removed.
func Reason(err error) string {
	var known *pgerr.Error
	if errors.As(err, &known) && known.Cause != nil {
		return known.Cause.Error()
	}
	return err.Error()
}
