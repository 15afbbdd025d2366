"""Tables, significance, figures and the HTML report. Everything here reads tables of scores only."""
