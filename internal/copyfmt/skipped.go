package copyfmt

import "github.com/lakegate/lakegate/internal/pgerr"

const (
	// dataException is the class of the errors that ON_ERROR can ignore.
	dataException = "22"
	// maxSkipNotices bounds what LOG_VERBOSITY verbose keeps until the COPY ends.
	maxSkipNotices = 10_000
)

type skippedRows struct {
	count   int
	notices []*pgerr.Error
}

func (o *Options) skip(line int64, column, text string) {
	if o.skipped.count++; o.verbose && len(o.skipped.notices) < maxSkipNotices {
		o.skipped.notices = append(o.skipped.notices, pgerr.New(pgerr.SuccessfulCompletion,
			`skipping row due to data type incompatibility at line %d for column "%s": "%s"`, line, column, abridge(text)))
	}
}

// SkipNotices tells of the rows that ON_ERROR ignore has left out. Call it once the reader has ended.
func (o *Options) SkipNotices() []*pgerr.Error {
	if o.skipped.count == 0 {
		return nil
	}
	noun := "rows were"
	if o.skipped.count == 1 {
		noun = "row was"
	}
	return append(o.skipped.notices, pgerr.New(pgerr.SuccessfulCompletion, "%d %s skipped due to data type incompatibility", o.skipped.count, noun))
}
