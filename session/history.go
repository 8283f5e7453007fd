package session

import "github.com/lakegate/lakegate/internal/pgerr"

const messageSetting = "lakegate.commit_message"

// maxMessage bounds what each commit adds to the lake's catalog, in bytes.
const maxMessage = 1024

func commitMessage(name, text string) (value, error) {
	if len(text) > maxMessage {
		return value{}, pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" can be at most %d bytes long`, name, maxMessage)
	}
	return value{text: text}, nil
}
