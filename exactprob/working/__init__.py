"""Why an answer is what it is: steps for a student, likely slips, and what pictures show."""
