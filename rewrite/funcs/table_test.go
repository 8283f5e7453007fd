package funcs

import "testing"

func TestFormsNameRenderersThatExist(t *testing.T) {
	for _, f := range Supported() {
		if f.form.template == "" || f.form.template[0] == '!' && f.form.renderer().render == nil {
			t.Errorf("%s has neither a template nor a renderer", f)
		}
	}
}
