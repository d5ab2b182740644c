"""Each patient's outcome. A module uses only those before it here:

`status` and `times` read one column; `finding` pairs columns; `follow_up` reads a pair; `contacts` settles
repeated rows; and `choice` takes the pair that the settings name through these steps.
"""
